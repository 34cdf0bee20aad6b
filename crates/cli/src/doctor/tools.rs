//! Checks the C++ compiler and the linker.

use super::project::Project;
use crate::finding::Finding;
use crate::framework::Install;
use crate::{Error, Result, process};
use std::path::Path;
use std::process::Command;
use tensorlink_build::cc::windows_registry;
use tensorlink_inspect::Format;

/// Checks and describes the C++ compiler. Only libtorch needs one, to compile the shim.
pub fn compiler(project: &Project, installs: &[&Install], findings: &mut Vec<Finding>) -> String {
    let Some(install) = installs.iter().find_map(|install| install.torch()) else {
        return "none is needed without libtorch".into();
    };
    if project.has_only_stable_abi {
        return "none is needed for libtorch's stable ABI".into();
    }
    let checked = tempfile::tempdir().map_err(Error::io("write to", &std::env::temp_dir())).and_then(|dir| {
        let (shim, env) = (install.shim("tensorlink_torch", dir.path()), project.env());
        Ok((shim.compiler(&env, dir.path())?, shim.overridden_flags(&env, dir.path())?))
    });
    match checked {
        Ok((version, warnings)) => {
            findings.extend(warnings.into_iter().map(|warning| Finding::warning("build-warns", Error::new(warning))));
            format!("{version}, which has the C++{} that libtorch needs", install.cxx_settings().standard)
        }
        Err(error) => {
            findings.push(Finding::error("compiler", error));
            "unfit".into()
        }
    }
}

pub fn linker(project: &Project, findings: &mut Vec<Finding>) -> String {
    let words = || project.rustflags.iter().flat_map(|flag| flag.split_whitespace());
    let by_flag = words().filter_map(|word| word.trim_start_matches("-C").strip_prefix("linker=")).next_back();
    let named = by_flag.map(Path::new).or(project.linker.as_deref());
    let choice = words().filter_map(|word| word.find("-fuse-ld=").map(|at| &word[at..])).next_back();
    let described = match (project.format(), named) {
        (_, Some(linker)) if linker == Path::new("rust-lld") => Ok("rust-lld, which comes with Rust".into()),
        (Some(Format::Pe), _) => of_windows(named, &project.target),
        (_, None) if !project.is_native() => Err(Error::new("no linker is set for this target")
            .help(format_args!("name one as `linker` under [target.{}] in .cargo/config.toml", project.target))),
        (format, _) => of_driver(named.unwrap_or(Path::new("cc")), choice, format == Some(Format::MachO)),
    };
    described.unwrap_or_else(|error| {
        findings.push(Finding::error("linker", error));
        "unfit".into()
    })
}

/// Returns the Windows linker's path without running it: `link.exe` needs the environment that rustc sets up.
fn of_windows(named: Option<&Path>, target: &str) -> Result<String> {
    let found = match named {
        Some(linker) => which::which(linker).ok(),
        None => windows_registry::find_tool(target, "link.exe").map(|tool| tool.path().to_owned()),
    };
    found.map(|linker| linker.display().to_string()).ok_or_else(|| {
        Error::new(format_args!("the linker {} was not found", named.unwrap_or(Path::new("link.exe")).display()))
            .help("install Visual Studio's C++ tools, or mend `linker` in .cargo/config.toml")
    })
}

/// Runs a C compiler driver, and describes it and the linker that it invokes.
fn of_driver(driver: &Path, choice: Option<&str>, is_apple: bool) -> Result<String> {
    let mut command = Command::new(driver);
    // Apple's linker has no --version.
    let said = process::stdout(command.args(choice).arg(if is_apple { "--version" } else { "-Wl,--version" }))
        .map_err(|error| {
            let package = if is_apple { "xcode-select --install" } else { "on Debian: apt install build-essential" };
            Error::new("the linker does not work")
                .with("command", format_args!("{} {}", driver.display(), choice.unwrap_or_default()))
                .with("reason", error.lines().last().map_or(error.cause(), |(_, text)| text))
                .help(format_args!("install it ({package}), or mend `linker` and `rustflags` in .cargo/config.toml"))
        })?;
    let version = said.lines().next().unwrap_or("a linker that gives no version");
    let own = if choice.is_none() && !is_apple { ", unless rustc takes its own rust-lld" } else { "" };
    Ok(format!("{} with {version}{own}", driver.display()))
}
