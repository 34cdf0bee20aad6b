//! A problem that a check found, with its cause, evidence and fix.

use crate::Error;
use crate::output::{BAD, WARN, message_json, paint};
use serde_json::Value;
use std::fmt;

#[derive(Debug, Clone)]
pub struct Finding {
    /// Whether the finding fails the check.
    pub is_error: bool,
    /// The finding's machine-readable kind, such as `missing-library`.
    pub code: &'static str,
    pub message: Error,
}

impl Finding {
    pub fn error(code: &'static str, message: Error) -> Self {
        Self { is_error: true, code, message }
    }

    pub fn warning(code: &'static str, message: Error) -> Self {
        Self { is_error: false, code, message }
    }

    pub fn json(&self) -> Value {
        let mut value = message_json(&self.message);
        value["severity"] = if self.is_error { "error" } else { "warning" }.into();
        value["code"] = self.code.into();
        value
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.is_error { paint(BAD, "error:") } else { paint(WARN, "warning:") }, self.message)
    }
}

pub fn passes(findings: &[Finding]) -> bool {
    findings.iter().all(|finding| !finding.is_error)
}

/// Formats each finding as a paragraph, errors first.
pub fn text(findings: &[Finding]) -> String {
    let (errors, warnings): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| finding.is_error);
    errors.into_iter().chain(warnings).map(|finding| format!("\n{finding}\n")).collect()
}

pub fn json(findings: &[Finding]) -> Value {
    findings.iter().map(Finding::json).collect()
}
