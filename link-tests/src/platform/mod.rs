//! Cells for other platforms than this one.

pub mod bare;
pub mod provision;
pub mod wine;

use crate::Result;
use crate::axes::Library;
use crate::workspace::Slot;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Why the cells of a library cannot run here.
pub fn obstacle(library: Library) -> Option<String> {
    let (programs, packages) = match library.is_arm() {
        true => (["aarch64-linux-gnu-g++", "qemu-aarch64"], "g++-aarch64-linux-gnu qemu-user"),
        false => (["clang", "lld-link"], "clang lld"),
    };
    let absent = programs.into_iter().find(|program| which::which(program).is_err());
    let absent = absent.map(|program| format!("{program} is not installed (on Debian: apt install {packages})"));
    absent.or_else(|| provision::conda().err().map(|error| error.to_string()))
}

/// `cargo <subcommand>` of a toolchain that can build for a library's target. The caller names that target.
pub fn cargo(library: Library, slot: &Slot, subcommand: &str) -> Result<Command> {
    if library.target().is_none() {
        return slot.cargo(subcommand);
    }
    let bin = provision::rust()?.join("bin");
    let mut cargo = slot.with_cargo(Command::new(bin.join("cargo")), subcommand)?;
    cargo.env("RUSTC", bin.join("rustc")).env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    cargo.env("CXX_aarch64_unknown_linux_gnu", "aarch64-linux-gnu-g++");
    Ok(cargo)
}

/// Writes a script to `dir` that is a C++ compiler and a linker for one of Zig's targets.
pub fn zig(dir: &Path, target: &str) -> Result<PathBuf> {
    let package = provision::wheel("ziglang", "0.15.2", &format!("musllinux_1_1_{}", std::env::consts::ARCH), false)?;
    let (zig, script) = (package.join("ziglang/zig"), dir.join("zig-c++"));
    let word = |path: &Path| Ok::<_, shlex::QuoteError>(shlex::try_quote(&path.to_string_lossy())?.into_owned());
    // Zig has other names for targets, and no libiconv, which Rust's standard library names but does not call.
    let text = format!(
        "#!/bin/sh\nfor word; do shift; case $word in --target=* | -liconv) ;; *) set -- \"$@\" \"$word\" ;; esac; done\n\
         ZIG_GLOBAL_CACHE_DIR={} exec {} c++ -target {target} -Wno-unused-command-line-argument \"$@\"\n",
        word(&package.join("cache"))?,
        word(&zig)?
    );
    cargo_tensorlink::files::writer(0o755).create_new(true).open(&script)?.write_all(text.as_bytes())?;
    Ok(script)
}

/// Starts a program for Arm. An absolute path is looked for under `root` first.
pub fn qemu(root: &Path, program: &Path) -> Result<Command> {
    let mut qemu = Command::new(which::which("qemu-aarch64")?);
    // Older releases of qemu are slow at the pointer authentication of their default processor.
    qemu.args(["-cpu", "neoverse-n1", "-L"]).arg(root).arg(program);
    Ok(qemu)
}
