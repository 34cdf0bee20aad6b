//! Answers a call that is made before TensorFlow is loaded, or to a function that the loaded release lacks.

pub(crate) use super::bindings::SLOTS;
use super::bindings::*;
use std::any::{Any, TypeId};
use std::ffi::{CStr, CString, c_char};
use std::sync::OnceLock;

/// The version, variant and folder of the loaded TensorFlow. It is set when every function is ready.
pub(crate) static LOADED: OnceLock<[String; 3]> = OnceLock::new();

pub(super) const MESSAGE: &CStr =
    c"TensorFlow is not loaded\n  help:    call runtime::Loader::tensorflow first, or turn on the feature `tensorflow`";

/// Stands in for a function. Until TensorFlow is loaded, a new status is null, and always reads as an error.
///
/// # Safety
///
/// `R` is the result of the function `name`, and a status among the arguments is live.
pub(crate) unsafe fn fallback<R: 'static>(name: &str, arguments: &[&dyn Any]) -> R {
    let status = arguments.iter().rev().find_map(|argument| argument.downcast_ref::<*mut TF_Status>());
    // SAFETY: the caller vouches for the status. Each value has the type `R`, and every C type has a zero value.
    unsafe {
        if let Some((status, [version, ..])) =
            status.filter(|status| !status.is_null() && name != "TF_SetStatus").zip(LOADED.get())
        {
            let message = CString::new(format!("TensorFlow {version} does not have {name}")).unwrap_or_default();
            TF_SetStatus(*status, TF_UNIMPLEMENTED, message.as_ptr());
        }
        match name {
            "TF_GetCode" => std::mem::transmute_copy(&TF_FAILED_PRECONDITION),
            "TF_Message" => std::mem::transmute_copy(&MESSAGE.as_ptr()),
            _ if TypeId::of::<R>() == TypeId::of::<*const c_char>() => std::mem::transmute_copy(&c"".as_ptr()),
            _ => std::mem::zeroed(),
        }
    }
}
