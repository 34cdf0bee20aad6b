//! Turns the status of a call into a `Result`.

use super::slot::{Absent, Slot, last_miss};
use super::{AOTI_TORCH_SUCCESS, AOTITorchError, library};
use crate::text::copy_text;
use std::fmt;

/// The first series that keeps the message of a thread's last exception.
const FIRST_WITH_MESSAGES: (u32, u32) = (2, 13);

functions! {
    pub fn torch_exception_get_what_without_backtrace() -> *const std::ffi::c_char;
}

/// Why a call failed. It displays as its message.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(super) String);

/// Converts what a function of the ABI returned into a `Result`. Call it at once, on the thread that made the call.
///
/// The error has libtorch's own message if the running release is 2.13 or later, whatever the program was built for.
/// Earlier releases print theirs to standard error.
#[inline]
pub fn check(status: AOTITorchError) -> Result<(), Error> {
    if status == AOTI_TORCH_SUCCESS { Ok(()) } else { Err(describe(status)) }
}

#[cold]
fn describe(status: AOTITorchError) -> Error {
    let Some(libtorch) = library::get().ok().filter(|_| status != i32::RESULT) else { return last_miss() };
    let release = libtorch.release();
    if libtorch.series() < FIRST_WITH_MESSAGES {
        return Error(format!("a call of libtorch {release} failed; that release prints the cause to standard error"));
    }
    // SAFETY: the text lives until this thread's next call fails.
    match unsafe { copy_text(torch_exception_get_what_without_backtrace()) } {
        message if message.is_empty() => Error(format!("a call of libtorch {release} failed, and gave no message")),
        message => Error(message),
    }
}

impl Error {
    /// Returns the error's message.
    pub fn message(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Prints the message, as `Display` does, because `main` and `unwrap` print errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
