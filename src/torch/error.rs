use super::{tl_error, tl_error_backtrace, tl_error_code, tl_error_free, tl_error_kind, tl_error_message};
use crate::text::copy_text;
use std::fmt;
use std::ptr::NonNull;

/// An owned [`tl_error`]. It displays as its message.
pub struct Error(NonNull<tl_error>);

// SAFETY: an error belongs to no thread, and the one field that is filled in late is guarded in the shim.
unsafe impl Send for Error {}
// SAFETY: as above.
unsafe impl Sync for Error {}

/// Turns what a `tl_` function returned into a `Result`.
///
/// # Safety
///
/// `error` is null, or an error that nothing else will use or free.
#[inline]
pub unsafe fn check(error: *mut tl_error) -> Result<(), Error> {
    NonNull::new(error).map_or(Ok(()), |error| Err(Error(error)))
}

impl Error {
    /// One of the `TL_ERROR_` constants.
    pub fn kind(&self) -> tl_error_code {
        // SAFETY: the error lives as long as `self`.
        unsafe { tl_error_kind(self.0.as_ptr()) }
    }

    /// Gives the error back to the C ABI, as a custom function's callback does.
    pub fn into_raw(self) -> *mut tl_error {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }

    /// The cause, and where it is known the fix.
    pub fn message(&self) -> String {
        // SAFETY: the error, which owns the text, lives as long as `self`.
        unsafe { copy_text(tl_error_message(self.0.as_ptr())) }
    }

    /// libtorch's C++ backtrace, or TorchScript's; empty if there is none.
    pub fn backtrace(&self) -> String {
        // SAFETY: the error, which owns the text, lives as long as `self`.
        unsafe { copy_text(tl_error_backtrace(self.0.as_ptr())) }
    }
}

impl Drop for Error {
    fn drop(&mut self) {
        // SAFETY: `check` took the only pointer to the error.
        unsafe { tl_error_free(self.0.as_ptr()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message())
    }
}

/// The message too, because that is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
