//! The C++ compiler and the linker.

use super::project::Project;
use crate::finding::Finding;
use crate::library::Install;
use crate::{Error, process};
use std::path::Path;
use std::process::Command;

/// Only libtorch needs one, for the shim.
pub fn compiler(project: &Project, installs: &[&Install], findings: &mut Vec<Finding>) -> String {
    let Some(Install::Torch(install)) = installs.iter().find(|install| matches!(install, Install::Torch(_))) else {
        return "none is needed without libtorch".into();
    };
    let checked = tempfile::tempdir()
        .map_err(Error::io("write to", &std::env::temp_dir()))
        .and_then(|dir| install.shim("doctor", dir.path()).compiler(&project.env(), dir.path()));
    match checked {
        Ok(version) => format!("{version}, which has the C++{} that libtorch needs", install.cxx_settings().standard),
        Err(error) => {
            findings.push(Finding::error("compiler", error));
            "unfit".into()
        }
    }
}

pub fn linker(project: &Project, findings: &mut Vec<Finding>) -> String {
    let words = || project.rustflags.iter().flat_map(|flag| flag.split_whitespace());
    let by_flag = words().filter_map(|word| word.trim_start_matches("-C").strip_prefix("linker=")).next_back();
    let driver = by_flag.map(Path::new).or(project.linker.as_deref()).unwrap_or(Path::new("cc"));
    let choice = words().filter_map(|word| word.find("-fuse-ld=").map(|at| &word[at..])).next_back();
    let mut command = Command::new(driver);
    match process::stdout(command.args(choice).arg("-Wl,--version")) {
        Ok(said) => {
            let own = if choice.is_none() { ", unless rustc takes its own rust-lld" } else { "" };
            format!(
                "{} with {}{own}",
                driver.display(),
                said.lines().next().unwrap_or("a linker that gives no version")
            )
        }
        Err(error) => {
            let error = Error::new("the linker does not work")
                .with("command", format_args!("{} {}", driver.display(), choice.unwrap_or_default()))
                .with("reason", error.lines().last().map_or(error.cause(), |(_, text)| text))
                .help("install it (on Debian: apt install build-essential), or mend `linker` and `rustflags` in .cargo/config.toml");
            findings.push(Finding::error("linker", error));
            "unfit".into()
        }
    }
}
