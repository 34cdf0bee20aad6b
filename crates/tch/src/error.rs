//! Hands errors to tch, which asks for the calling thread's last one after every call.

use crate::convert::Give;
use std::any::Any;
use std::cell::Cell;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tensorlink_sys::torch::{check, tl_error};

pub type Error = Box<dyn std::error::Error>;
pub type Result<T = ()> = std::result::Result<T, Error>;

thread_local! {
    /// The message of the last error, from `malloc`, or null.
    static LAST: Cell<*mut c_char> = const { Cell::new(std::ptr::null_mut()) };
}

#[inline]
pub fn take_last() -> *mut c_char {
    LAST.replace(std::ptr::null_mut())
}

/// Stores an error, and returns zero for a result that tch will not use.
///
/// # Safety
///
/// `T` must be a number, a raw pointer or `()`.
#[inline]
pub unsafe fn refuse<T>(message: &str) -> T {
    #[cold]
    #[inline(never)]
    unsafe fn store(message: &str) {
        libc::free(LAST.replace(message.to_owned().give().unwrap_or_default()).cast());
    }
    store(message);
    std::mem::zeroed()
}

/// Runs the body of an exported function. An error or a panic becomes the thread's last error.
///
/// # Safety
///
/// `Raw` must be a number, a raw pointer or `()`.
#[inline(always)]
pub unsafe fn answer<T: Give<Raw>, Raw>(body: impl FnOnce() -> Result<T>) -> Raw {
    #[cold]
    unsafe fn store(error: Error) {
        refuse(&error.to_string())
    }
    #[cold]
    fn panicked(payload: Box<dyn Any + Send>) -> Error {
        let text = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
        format!("a panic ended the call: {}", text.unwrap_or("it has no message")).into()
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| body()?.give())).unwrap_or_else(|payload| Err(panicked(payload)));
    outcome.unwrap_or_else(|error| {
        store(error);
        std::mem::zeroed()
    })
}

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
