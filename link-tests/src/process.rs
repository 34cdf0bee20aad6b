//! Running commands, with failures that say what ran.

use crate::Result;
use std::process::{Command, Output, Stdio};

/// The last lines of what a command printed.
pub fn tail(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<String> = text.lines().map(|line| line.chars().take(400).collect()).collect();
    lines[lines.len().saturating_sub(25)..].join("\n")
}

/// Runs a command to its end, whatever its status.
pub fn capture(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output();
    Ok(output.map_err(|error| format!("cannot start {}: {error}", command.get_program().display()))?)
}

/// The standard output of a command that succeeds.
pub fn stdout(command: &mut Command) -> Result<String> {
    let output = capture(command)?;
    if !output.status.success() {
        return Err(format!(
            "{} failed ({}):\n{}",
            command.get_program().display(),
            output.status,
            tail(&output.stderr)
        )
        .into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs a long command whose output the user watches, on standard error.
pub fn show(command: &mut Command) -> Result<()> {
    let status = command.stdin(Stdio::null()).stdout(std::io::stderr()).status();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{} failed ({status})", command.get_program().display()).into()),
        Err(error) => Err(format!("cannot start {}: {error}", command.get_program().display()).into()),
    }
}
