use std::fmt::{self, Display};
use std::path::Path;

/// The result of a build step.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a build cannot go on: the cause, then labelled lines of evidence and advice.
#[derive(Debug, Clone)]
pub struct Error {
    cause: String,
    lines: Vec<(&'static str, String)>,
    unfit: bool,
}

impl Error {
    /// An error with its one-line cause.
    pub fn new(cause: impl Display) -> Self {
        Self { cause: cause.to_string(), lines: Vec::new(), unfit: false }
    }

    /// Adds a line of evidence.
    pub fn with(mut self, label: &'static str, text: impl Display) -> Self {
        self.lines.push((label, text.to_string()));
        self
    }

    /// Adds a line that says what to do.
    pub fn help(self, text: impl Display) -> Self {
        self.with("help", text)
    }

    /// Names the setting that led here, ahead of any advice.
    pub(crate) fn via(mut self, setting: impl Display) -> Self {
        let at = self.lines.iter().position(|(label, _)| *label == "help").unwrap_or(self.lines.len());
        self.lines.insert(at, ("from", setting.to_string()));
        self
    }

    /// Marks an install as sound, but not meant for this build, so that a search may go on past it.
    pub(crate) fn unfit(self) -> Self {
        Self { unfit: true, ..self }
    }

    pub(crate) fn is_unfit(&self) -> bool {
        self.unfit
    }

    /// The one-line cause.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The lines of evidence and advice, each with its label.
    pub fn lines(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.lines.iter().map(|(label, text)| (*label, text.as_str()))
    }

    /// For `map_err`: `action`, such as "read", failed on `path`.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |error| Self::new(format_args!("cannot {action} {}", path.display())).with("reason", error)
    }
}

/// Writes text from files and variables so that it cannot start a line or drive a terminal.
pub fn one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(&self.cause))?;
        for (label, text) in &self.lines {
            write!(f, "\n  {:<9} {}", format!("{label}:"), one_line(text))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<tensorlink_inspect::Error> for Error {
    fn from(error: tensorlink_inspect::Error) -> Self {
        Self::new(format_args!("cannot read {}", error.path().display()))
            .with("reason", error.problem())
            .help("install the package that holds this file again")
    }
}
