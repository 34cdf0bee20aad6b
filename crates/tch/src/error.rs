//! This crate's errors, and the calls of `tl_` functions that can fail.

use std::mem::MaybeUninit;
use tensorlink_sys::torch::{check, tl_error};

pub type Error = Box<dyn std::error::Error>;
pub type Result<T = ()> = std::result::Result<T, Error>;

/// The functions that the shim's messages advise, each with what a user of tch calls in its place.
const ADVICE: &[(&str, &str)] = &[
    ("tl_module_load", "CModule::load"),
    ("tl_state_dict_load", "VarStore::load or Tensor::load_multi"),
    ("tl_package_load", "tensorlink_tch::Package::load, of the feature `packages`"),
    ("tl_library_load", "tensorlink_tch::ops::load_library, of the feature `api`"),
    #[cfg(feature = "api")]
    ("tl_module_attribute_names", "ModuleExt::attribute_names"),
    #[cfg(feature = "packages")]
    ("tl_package_open", "Package::options"),
    #[cfg(feature = "packages")]
    ("tl_package_instance", "Package::instance"),
    #[cfg(feature = "packages")]
    ("tl_package_weight_names", "Package::weight_names"),
    #[cfg(feature = "packages")]
    ("tl_package_set_weights", "Package::set_weights"),
    #[cfg(feature = "packages")]
    ("tl_package_share", "Package::share"),
    #[cfg(feature = "accelerators")]
    ("tl_stream_from_pool", "Stream::new"),
    #[cfg(feature = "accelerators")]
    ("call tl_graph_end first", "let that Graph::capture return first"),
    #[cfg(feature = "accelerators")]
    ("call tl_profiler_stop first", "let that profiler::record return first"),
];

/// Rewrites the advice in a message of the shim for a user of tch.
pub fn advice_for_tch(message: String) -> String {
    ADVICE.iter().fold(message, |message, (raw, own)| replace_last(message, raw, own))
}

/// Every program has this code, and it is much smaller than `str::replace`.
#[inline(never)]
fn replace_last(message: String, old: &str, new: &str) -> String {
    let start = message.as_bytes().windows(old.len()).rposition(|window| window == old.as_bytes());
    match start.and_then(|start| message.get(..start).zip(message.get(start + old.len()..))) {
        Some((before, after)) => format!("{before}{new}{after}"),
        None => message,
    }
}

/// Converts what a `tl_` function returned.
#[inline]
pub unsafe fn done(error: *mut tl_error) -> Result {
    #[cold]
    #[inline(never)]
    fn boxed(error: tensorlink_sys::torch::Error) -> Error {
        advice_for_tch(error.message()).into()
    }
    check(error).map_err(boxed)
}

/// Calls a `tl_` function, and returns what it wrote to its out-parameter.
#[inline(always)]
pub unsafe fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T> {
    get_with(call, done)
}

/// Works like [`get`], with another conversion of the error.
#[inline(always)]
pub unsafe fn get_with<T, E>(
    call: impl FnOnce(*mut T) -> *mut tl_error,
    done: unsafe fn(*mut tl_error) -> std::result::Result<(), E>,
) -> std::result::Result<T, E> {
    let mut out = MaybeUninit::uninit();
    done(call(out.as_mut_ptr()))?;
    Ok(out.assume_init())
}
