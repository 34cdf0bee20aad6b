use std::fmt;
use std::path::{Path, PathBuf};

/// The result of reading a file.
pub type Result<T> = std::result::Result<T, Error>;

/// The error for a file that could not be read, or is not in the expected format.
#[derive(Debug, Clone)]
pub struct Error {
    path: PathBuf,
    problem: String,
}

impl Error {
    pub(crate) fn new(path: &Path, problem: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn damaged(path: &Path, detail: impl fmt::Display) -> Self {
        Self::new(path, format_args!("truncated or damaged ({detail})"))
    }

    /// Returns the path of the file that caused the error.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns a description of what is wrong with the file.
    pub fn problem(&self) -> &str {
        &self.problem
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.problem)
    }
}

impl std::error::Error for Error {}
