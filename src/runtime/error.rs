use std::fmt;

/// Why nothing was loaded. It displays as the cause, each install with the reason why it lost, and the fix.
#[derive(Clone)]
pub struct Error {
    pub(super) kind: ErrorKind,
    pub(super) message: tensorlink_locate::Error,
    pub(super) passed_over: Vec<String>,
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No place has an install.
    NotFound,
    /// Installs were found, but none fits this program or has the CUDA that it asked for.
    NoneFits,
    /// The process already has a copy that does not fit or lacks CUDA, and cannot load a second.
    AlreadyLoaded,
    /// The host does not let the program run code from memory, or has no `/proc`.
    Forbidden,
    /// Something else failed, such as `dlopen`.
    LoadFailed,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: tensorlink_locate::Error) -> Self {
        Self { kind, message, passed_over: Vec::new() }
    }

    #[cfg(any(feature = "torch-api", feature = "stable-api", tensorflow_loaded))]
    pub(super) fn failed(message: impl Into<tensorlink_locate::Error>) -> Self {
        Self::new(ErrorKind::LoadFailed, message.into())
    }

    /// Returns the kind of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns, for [`ErrorKind::NoneFits`], each install that was found, with the reason why it does not fit.
    pub fn passed_over(&self) -> &[String] {
        &self.passed_over
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

/// This also prints the message, because `main` and `unwrap` show an error through `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
