use std::collections::TryReserveError;
use std::fmt::{self, Display};
use std::io;
use std::path::Path;

/// The result of reading or writing a model file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that act on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file or a name does not exist.
    NotFound,
    /// A file cannot be read or written, or is damaged.
    File,
    /// The file is sound, but cannot be used here.
    Unsupported,
    /// An argument has a wrong value.
    Value,
    /// An argument has a wrong type.
    Type,
    /// An allocation failed.
    OutOfMemory,
}

/// An error with its cause on the first line, and any evidence and advice on the following ones.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    /// What went wrong.
    pub kind: ErrorKind,
    /// The whole text.
    pub message: String,
}

impl Error {
    /// Creates an error.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, message: cause.into() }
    }

    /// Creates an error about a damaged or unreadable file.
    pub fn file(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::File, cause)
    }

    /// Creates the error for a failed `action`, such as "read", on a path.
    pub fn io(action: &str, path: &Path, reason: &io::Error) -> Self {
        let kind = match reason.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::OutOfMemory => ErrorKind::OutOfMemory,
            _ => ErrorKind::File,
        };
        Self::new(kind, format!("cannot {action} \"{}\": {reason}", path.display()))
    }

    /// Adds a line that explains the cause.
    pub fn note(mut self, explanation: &str) -> Self {
        self.message += "\n  note:    ";
        self.message += explanation;
        self
    }

    /// Adds a line that says what to do.
    pub fn help(mut self, advice: &str) -> Self {
        self.message += "\n  help:    ";
        self.message += advice;
        self
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::new(ErrorKind::OutOfMemory, "out of memory")
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Appends an item. Unlike `Vec::push`, it does not end the process when memory runs out.
pub(crate) fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    items.try_reserve(1)?;
    items.push(item);
    Ok(())
}

/// Returns `length` copies of an item, or an error if they do not fit into memory.
pub(crate) fn try_filled<T: Clone>(item: T, length: u64) -> Result<Vec<T>> {
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    let mut items = Vec::new();
    items.try_reserve_exact(length)?;
    items.resize(length, item);
    Ok(items)
}
