//! This crate's errors, and the calls of `tl_` functions that can fail.

use std::mem::MaybeUninit;
use tensorlink_sys::torch::{check, tl_error};

pub type Error = Box<dyn std::error::Error>;
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Converts what a `tl_` function returned.
#[inline]
pub unsafe fn done(error: *mut tl_error) -> Result {
    #[cold]
    #[inline(never)]
    fn boxed(error: tensorlink_sys::torch::Error) -> Error {
        error.into()
    }
    check(error).map_err(boxed)
}

/// Calls a `tl_` function, and returns what it wrote to its out-parameter.
#[inline(always)]
pub unsafe fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T> {
    let mut out = MaybeUninit::uninit();
    done(call(out.as_mut_ptr()))?;
    Ok(out.assume_init())
}
