//! The tools that the first run needs. All that are missing are named before anything is downloaded.

use crate::Result;
use crate::axes::{Compiler, Linker};
use std::process::Command;
use tensorlink_build::Error;

/// A tool, with its package on Debian or Ubuntu and on Fedora.
struct Need {
    tool: &'static str,
    apt: &'static str,
    dnf: &'static str,
}

const COMPILER: Need = Need { tool: "a C++ compiler (g++ or clang++)", apt: "g++", dnf: "gcc-c++" };
const C_DRIVER: Need = Need { tool: "cc, with which Rust links", apt: "gcc", dnf: "gcc" };
const BINUTILS: Need = Need { tool: "ar, nm and ld from binutils", apt: "binutils", dnf: "binutils" };
const PYTHON: Need =
    Need { tool: "python3 of release 3.10 or later, with its lzma module", apt: "python3", dnf: "python3" };
const PIP: Need = Need { tool: "pip for python3", apt: "python3-pip", dnf: "python3-pip" };

/// Checks that the tools are installed. Python and pip are needed only if the run `downloads` something.
pub fn check(linker: Linker, downloads: bool) -> Result<()> {
    let has = |program: &str| which::which(program).is_ok();
    let python_runs = |code| Command::new("python3").args(["-c", code]).output().is_ok_and(|ran| ran.status.success());
    let needs = [
        (COMPILER, has(Compiler::installed().word())),
        (C_DRIVER, has("cc")),
        (BINUTILS, has("ar") && has("nm") && (linker == Linker::RustLld || has("ld.bfd"))),
        (PYTHON, !downloads || python_runs("import lzma, sys; sys.exit(sys.version_info < (3, 10))")),
        (PIP, !downloads || python_runs("import pip")),
    ];
    let missing: Vec<_> = needs.iter().filter(|(_, is_there)| !is_there).map(|(need, _)| need).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let packages = |of: fn(&Need) -> &str| missing.iter().map(|need| of(need)).collect::<Vec<_>>().join(" ");
    let error = Error::new("this machine lacks a tool that the link matrix needs, so nothing was downloaded");
    let error = missing.iter().fold(error, |error, need| error.with("missing", need.tool));
    Err(error
        .help(format_args!("on Debian or Ubuntu: sudo apt install {}", packages(|need| need.apt)))
        .help(format_args!("on Fedora: sudo dnf install {}", packages(|need| need.dnf)))
        .into())
}
