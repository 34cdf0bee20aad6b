//! Runs child processes, and names the program in each error.

use crate::{Error, Result};
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// Returns the last lines of a command's output, with long lines truncated.
pub fn tail(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<String> = text.lines().map(|line| line.chars().take(400).collect()).collect();
    lines[lines.len().saturating_sub(25)..].join("\n")
}

fn not_started(command: &Command) -> impl FnOnce(std::io::Error) -> Error + use<> {
    Error::io("start", command.get_program().as_ref())
}

/// Returns the error for a command that failed, quoting the end of its `stderr`.
pub fn failed(command: &Command, status: ExitStatus, stderr: &[u8]) -> Error {
    let error = Error::new(format_args!("{} failed ({status})", command.get_program().display()));
    error.with_each("it said", tail(stderr).lines().filter(|line| !line.trim().is_empty()))
}

/// Runs a command and captures its output. A non-zero exit status is not an error.
pub fn capture(command: &mut Command) -> Result<Output> {
    command.stdin(Stdio::null()).output().map_err(not_started(command))
}

/// Runs a command and returns its standard output. Fails if the command does.
pub fn stdout(command: &mut Command) -> Result<String> {
    let output = capture(command)?;
    if !output.status.success() {
        return Err(failed(command, output.status, &output.stderr));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs a long command, and forwards its output to standard error for the user to watch.
pub fn show(command: &mut Command) -> Result<()> {
    match command.stdin(Stdio::null()).stdout(std::io::stderr()).status().map_err(not_started(command))? {
        status if status.success() => Ok(()),
        status => Err(failed(command, status, b"")),
    }
}

/// Runs a command that must succeed within `limit`. Its output is used only in the error.
pub fn within(limit: Duration, command: &mut Command) -> Result<()> {
    let mut run = || {
        let mut log = tempfile::tempfile()?;
        let mut child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
        let status = child.wait_timeout(limit)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let mut said = Vec::new();
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(4096)))?;
        log.take(4096).read_to_end(&mut said).map(|_| (status, said))
    };
    match run().map_err(not_started(command))? {
        (Some(status), _) if status.success() => Ok(()),
        (Some(status), said) => Err(failed(command, status, &said)),
        (None, _) => {
            Err(Error::new(format_args!("{} did not end in {} s", command.get_program().display(), limit.as_secs())))
        }
    }
}

/// Returns a command for the cargo that started this process, or else for the cargo on `PATH`.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}
