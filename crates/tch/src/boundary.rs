//! The boundary of the exported functions. It hands errors to tch, which asks for the thread's last one after every call.

use crate::convert::Give;
use crate::error::{Error, Result};
use std::any::Any;
use std::cell::Cell;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local! {
    /// The message of the last error, from `malloc`, or null.
    static LAST: Cell<*mut c_char> = const { Cell::new(ptr::null_mut()) };
}

/// The number of threads that have a last error. It is quicker to read than a thread's own variable, above all in a
/// shared library. A thread needs to see only its own changes, so every access is relaxed.
static PENDING: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn take_last() -> *mut c_char {
    if PENDING.load(Relaxed) == 0 { ptr::null_mut() } else { replace_last(ptr::null_mut()) }
}

#[cold]
#[inline(never)]
extern "C" fn replace_last(message: *mut c_char) -> *mut c_char {
    let earlier = LAST.replace(message);
    match (earlier.is_null(), message.is_null()) {
        (true, false) => _ = PENDING.fetch_add(1, Relaxed),
        (false, true) => _ = PENDING.fetch_sub(1, Relaxed),
        _ => {}
    }
    earlier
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
        libc::free(replace_last(message.to_owned().give().unwrap_or_default()).cast());
    }
    store(message);
    std::mem::zeroed()
}

#[cold]
pub fn panicked(payload: Box<dyn Any + Send>) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
    format!("a panic ended the call: {}", text.unwrap_or("it has no message")).into()
}

/// Runs the body of an exported function. An error or a panic becomes the thread's last error.
///
/// # Safety
///
/// `Raw` must be a number, a raw pointer or `()`.
#[inline(always)]
pub unsafe fn guarded<T: Give<Raw>, Raw>(body: impl FnOnce() -> Result<T>) -> Raw {
    #[cold]
    unsafe fn store(error: Error) {
        refuse(&error.to_string())
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| body()?.give())).unwrap_or_else(|payload| Err(panicked(payload)));
    outcome.unwrap_or_else(|error| {
        store(error);
        std::mem::zeroed()
    })
}
