//! Prints a command's results. Text always contains colour codes, which are stripped unless it goes to a terminal.

use crate::{Error, Result};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use tensorlink_locate::one_line;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// The result of a command that was able to run.
pub struct Output {
    pub text: String,
    /// The output for `--json`. It must be a JSON object.
    pub json: Value,
    /// The exit code: 0 for success, 1 if a check failed, or 2 if a part of the command could not run.
    pub code: u8,
}

impl Output {
    pub fn new(text: String, json: Value, passed: bool) -> Self {
        Self { text, json, code: u8::from(!passed) }
    }
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Formats a path for display, so that it cannot start a new line or send control codes to the terminal.
pub fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}

/// Prints a status line to standard error.
pub fn status(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Returns a progress bar that counts up to `bytes`. It is drawn only on a terminal.
pub fn progress(bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {decimal_bytes}/{decimal_total_bytes} {wide_msg}");
    ProgressBar::new(bytes)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// Writes to standard output. A broken pipe is not an error.
pub fn print(text: &str) -> std::io::Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn message_json(message: &Error) -> Value {
    json!({
        "message": message.cause(),
        "evidence": message.evidence().map(|(label, text)| json!({"label": label, "text": text})).collect::<Value>(),
        "help": message.advice().collect::<Value>(),
    })
}

pub fn finish(outcome: Result<Output>, as_json: bool) -> ExitCode {
    let Output { text, mut json, code } = outcome.unwrap_or_else(|error| {
        status(format_args!("{} {error}", paint(BAD, "error:")));
        Output { text: String::new(), json: json!({"error": message_json(&error)}), code: 2 }
    });
    json["format"] = 1.into();
    json["ok"] = (code == 0).into();
    // JSON does not escape the DEL character, and the filter that strips colour codes would drop it.
    if let Err(error) = print(&if as_json { format!("{json:#}\n").replace('\x7f', "\\u007f") } else { text }) {
        status(format_args!("{} cannot write the output: {error}", paint(BAD, "error:")));
        return ExitCode::from(2);
    }
    ExitCode::from(code)
}
