//! Gets the handle that a module or an optimizer of tch keeps private.
//!
//! tch passes the handle to the functions that this crate supplies. So the API calls one of tch's methods, and while it
//! asks, the supplied function notes its handle and does nothing else.

use super::bridge::OnExit;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;
use tch::{Result, TchError};

thread_local! {
    /// `Some` while the thread asks. The handle is null until the answer has come.
    static ANSWER: Cell<Option<*mut c_void>> = const { Cell::new(None) };
}

/// Returns the handle that `call` passes to [`answer`].
pub fn ask(call: impl FnOnce()) -> Result<*mut c_void> {
    ANSWER.set(Some(null_mut()));
    let _stop = OnExit(|| ANSWER.set(None));
    call();
    let handle = ANSWER.get().filter(|handle| !handle.is_null());
    handle.ok_or_else(|| TchError::Torch("this release of tensorlink-tch cannot reach into this tch: update it".into()))
}

/// Returns whether the thread was asking for the handle.
pub fn answer(handle: *mut c_void) -> bool {
    let is_asked = ANSWER.get().is_some();
    if is_asked {
        ANSWER.set(Some(handle));
    }
    is_asked
}
