//! Gives the results of the calls that are made before libtorch is loaded.

use super::{TL_ERROR_NONE, TL_ERROR_NOT_LOADED, tl_error};
use std::any::{Any, TypeId};
use std::ffi::{CStr, c_char};

/// Every call that can fail returns this error. The shim knows it too, since it may be read after libtorch is loaded.
const ERROR: *mut tl_error = std::ptr::without_provenance_mut(1);
const MESSAGE: &CStr =
    c"libtorch is not loaded\n  help:    call runtime::Loader::torch first, or turn on the feature `torch`";

/// # Safety
///
/// `R` is the result of the `tl_` function `name`: nothing, an integer or a pointer.
pub(crate) unsafe fn fallback<R: 'static>(name: &str, arguments: &[&dyn Any]) -> R {
    let is_error = arguments.first().and_then(|first| first.downcast_ref()) == Some(&ERROR.cast_const());
    let gives = |kind| TypeId::of::<R>() == kind;
    // SAFETY: each value has the type `R`, and integers and pointers all have a zero value.
    unsafe {
        match name {
            "tl_error_kind" => std::mem::transmute_copy(if is_error { &TL_ERROR_NOT_LOADED } else { &TL_ERROR_NONE }),
            "tl_error_message" if is_error => std::mem::transmute_copy(&MESSAGE.as_ptr()),
            _ if gives(TypeId::of::<*mut tl_error>()) => std::mem::transmute_copy(&ERROR),
            _ if gives(TypeId::of::<*const c_char>()) => std::mem::transmute_copy(&c"".as_ptr()),
            _ => std::mem::zeroed(),
        }
    }
}
