use std::fmt::{self, Display};
use std::path::Path;

/// The result of finding, reading or linking a library.
pub type Result<T> = std::result::Result<T, Error>;

/// An error for users: a one-line cause, then labelled lines of evidence and advice.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    lines: Vec<(Role, &'static str, String)>,
}

/// The kinds of [`Error`] that callers treat differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No setting names an install, and the search found no usable one.
    NotFound,
    /// The install is sound, but is for another target or another kind of link.
    Unfit,
    /// The install is sound, but is too old, or has no headers to build against.
    Insufficient,
    /// A setting is wrong, a file is damaged, or a tool has failed.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Evidence,
    /// Evidence that [`Error::summary`] leaves out.
    Detail,
    Advice,
}

impl Error {
    /// Makes an error of the kind [`ErrorKind::Other`] from its one-line cause.
    pub fn new(cause: impl Display) -> Self {
        Self { kind: ErrorKind::Other, cause: cause.to_string(), lines: Vec::new() }
    }

    /// Sets the kind of the error.
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Adds a line of evidence.
    pub fn with(self, label: &'static str, text: impl Display) -> Self {
        self.add(Role::Evidence, label, &text)
    }

    /// Adds a line of evidence for each of `texts`.
    pub fn with_each(self, label: &'static str, texts: impl IntoIterator<Item: Display>) -> Self {
        texts.into_iter().fold(self, |error, text| error.with(label, text))
    }

    /// Adds a line that says what to do.
    pub fn help(self, text: impl Display) -> Self {
        self.add(Role::Advice, "help", &text)
    }

    pub(crate) fn detail(self, label: &'static str, text: impl Display) -> Self {
        self.add(Role::Detail, label, &text)
    }

    fn add(mut self, role: Role, label: &'static str, text: &dyn Display) -> Self {
        self.lines.push((role, label, text.to_string()));
        self
    }

    /// Names the setting that led to the error, ahead of any advice.
    pub fn via(mut self, setting: impl Display) -> Self {
        let at = self.lines.iter().position(|line| line.0 == Role::Advice).unwrap_or(self.lines.len());
        self.lines.insert(at, (Role::Evidence, "from", setting.to_string()));
        self
    }

    /// Returns the kind of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the one-line cause.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// Returns the lines of evidence and advice, each with its label.
    pub fn lines(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.lines.iter().map(|(_, label, text)| (*label, text.as_str()))
    }

    /// Returns the lines of evidence, each with its label.
    pub fn evidence(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.lines.iter().filter(|line| line.0 != Role::Advice).map(|(_, label, text)| (*label, text.as_str()))
    }

    /// Returns the lines that say what to do.
    pub fn advice(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter(|line| line.0 == Role::Advice).map(|(.., text)| text.as_str())
    }

    /// Returns the cause and the main evidence as one line, for quoting in another message.
    pub fn summary(&self) -> String {
        let evidence = self.lines.iter().filter(|line| line.0 == Role::Evidence);
        evidence.fold(self.cause.clone(), |line, (_, label, text)| format!("{line}; {label} {text}"))
    }

    /// Returns the [`summary`](Self::summary) and the advice as one line.
    pub fn with_advice(&self) -> String {
        self.advice().fold(self.summary(), |line, help| format!("{line}; {help}"))
    }

    /// Returns a function for `map_err` which says that `action`, such as "read", failed on `path`.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |error| Self::new(format_args!("cannot {action} {}", path.display())).with("reason", error)
    }
}

/// Escapes control characters, so that text from a file or variable cannot start a line or drive a terminal.
pub fn one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(&self.cause))?;
        self.lines().try_for_each(|(label, text)| write!(f, "\n  {:<9} {}", format!("{label}:"), one_line(text)))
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
