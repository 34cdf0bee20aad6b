use super::bindings::*;
use crate::text::copy_text;
use std::fmt;

/// The error of a failed TensorFlow call or backend check. It displays as its message.
#[derive(Clone)]
pub struct Error {
    pub(super) kind: ErrorKind,
    pub(super) message: String,
}

/// What kind of failure an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// TensorFlow set a status to this code, such as [`TF_NOT_FOUND`].
    Status(TF_Code),
    /// The library that the program was built against has no kernels for the device type.
    NotInstalled,
    /// The library has kernels for the device type, but they are not registered in this process.
    NotRegistered,
    /// The device type's kernels are registered, but there is no driver or no device.
    NotUsable,
}

impl Error {
    /// Returns the error's kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the error's message, which states the cause and, if it is known, the fix.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// Runs `call` with a temporary `TF_Status`. Fails if `call` sets an error in it, or if TensorFlow is not loaded yet.
pub fn checked<T>(call: impl FnOnce(*mut TF_Status) -> T) -> Result<T, Error> {
    #[cfg(tensorflow_loaded)]
    if !super::is_loaded() {
        let message = super::unloaded::MESSAGE.to_string_lossy().into_owned();
        return Err(Error { kind: ErrorKind::Status(TF_FAILED_PRECONDITION), message });
    }
    // SAFETY: the status lives until its message has been copied.
    unsafe {
        let status = TF_NewStatus();
        let value = call(status);
        let outcome = match TF_GetCode(status) {
            TF_OK => Ok(value),
            code => Err(Error { kind: ErrorKind::Status(code), message: copy_text(TF_Message(status)) }),
        };
        TF_DeleteStatus(status);
        outcome
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Prints the message, as `Display` does, because `main` and `unwrap` print errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
