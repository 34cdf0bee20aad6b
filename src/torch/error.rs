use super::{tl_error, tl_error_backtrace, tl_error_code, tl_error_free, tl_error_kind, tl_error_message};
use crate::text::copy_text;
use std::fmt;
use std::ptr::NonNull;

/// An owned [`tl_error`]. It displays as its message.
pub struct Error(NonNull<tl_error>);

// SAFETY: a `tl_error` has no thread-local state, so any thread may use and free it.
unsafe impl Send for Error {}
// SAFETY: a `tl_error` is immutable, except for its lazy backtrace, which the shim guards with `std::call_once`.
unsafe impl Sync for Error {}

/// Converts what a `tl_` function returned into a `Result`. Fails, taking ownership of `error`, unless it is null.
///
/// # Safety
///
/// `error` must be null, or an error that nothing else will use or free.
#[inline]
pub unsafe fn check(error: *mut tl_error) -> Result<(), Error> {
    NonNull::new(error).map_or(Ok(()), |error| Err(Error(error)))
}

#[cfg(any(feature = "ops", feature = "checkpoints", feature = "aoti"))]
impl Error {
    pub(super) fn new(kind: tl_error_code, message: &str) -> Self {
        let message = std::ffi::CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the message lives until the call has copied it, and the call never returns null.
        Self(unsafe { NonNull::new_unchecked(super::tl_error_new(kind, message.as_ptr())) })
    }

    /// Describes a panic that was caught in the code that `culprit` names.
    pub(super) fn from_panic(culprit: &str, panic: &dyn std::any::Any) -> Self {
        let message = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Self::new(
            super::TL_ERROR_OTHER,
            &format!("{culprit} panicked: {}", message.unwrap_or("its payload is no text")),
        )
    }
}

impl Error {
    /// Returns the error's kind: one of the `TL_ERROR_` constants.
    pub fn kind(&self) -> tl_error_code {
        // SAFETY: the error lives as long as `self`.
        unsafe { tl_error_kind(self.0.as_ptr()) }
    }

    /// Returns the raw error and gives up ownership of it, for example to return it from a custom function's callback.
    pub fn into_raw(self) -> *mut tl_error {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }

    /// Returns the error's message, which states the cause and, if it is known, the fix.
    pub fn message(&self) -> String {
        // SAFETY: the error, which owns the text, lives as long as `self`.
        unsafe { copy_text(tl_error_message(self.0.as_ptr())) }
    }

    /// Returns the C++ or TorchScript backtrace, or an empty string if there is none.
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

/// Prints the message, as `Display` does, because `main` and `unwrap` print errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
