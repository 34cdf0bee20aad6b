//! Links a `no_std` program for Windows or macOS, and judges it by its imports.

use crate::axes::*;
use crate::cell::{Cell, Verdict};
use crate::workspace::{Slot, fixture, reset_dir};
use crate::{Result, compile, process, symlink};
use cargo_tensorlink::verify::{self, Options};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::torch::{Backend, Install};

/// `cargo <subcommand>` for the program of a cell.
pub fn cargo(cell: &Cell, install: &Install, slot: &Slot, subcommand: &str) -> Result<Command> {
    let mut cargo = super::cargo(cell.library, slot, subcommand)?;
    cargo.args(["--release", "-p", "bare", "--target", cell.library.target().unwrap_or_default()]);
    compile::set_profile(&mut cargo, &Cell { panic_abort: true, ..*cell });
    let anchors = match (cell.control, cell.twist) {
        (Some(_), _) => "none",
        (_, Some(Twist::ShimAnchors)) => "shim",
        _ => "rust",
    };
    cargo
        .env("LIBTORCH", &install.lib_dir)
        .env("BARE_ANCHORS", anchors)
        .env("TENSORLINK_RUNTIME_PATH", cell.mode.setting());

    let sdk = fixture("bare/stand-in-sdk");
    let mut flags = match cell.linker {
        Linker::Ld64 => vec![format!("-Clinker={}", super::provision::ld64()?.display()), "-Clinker-flavor=ld".into()],
        _ => vec!["-Clinker=rust-lld".to_owned()],
    };
    if cell.library == Library::MacOs {
        flags.push(format!("-Lnative={}", sdk.display()));
        flags.extend(cell.twist.map(|_| "-Clink-arg=-dead_strip_dylibs".into()));
        cargo.env("CXX", "clang++").env("SDKROOT", &sdk).env("AR", llvm_tool("llvm-ar")?);
    } else {
        flags.extend(
            ["/ENTRY:main", "/SUBSYSTEM:CONSOLE", "/NODEFAULTLIB"].map(|option| format!("-Clink-arg={option}")),
        );
        // When invoked as clang-cl, clang accepts MSVC's options.
        let compiler = slot.target_dir().with_file_name("clang-cl");
        if !compiler.is_symlink() {
            symlink(which::which("clang")?, &compiler)?;
        }
        cargo.env("CXX", compiler).env("AR", llvm_tool("llvm-lib")?);
    }
    cargo.env("CPATH", &sdk).env("INCLUDE", &sdk).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(cargo)
}

/// Finds an LLVM tool. Debian keeps these tools beside the real clang.
pub fn llvm_tool(name: &str) -> Result<PathBuf> {
    Ok(which::which("clang")?.canonicalize()?.with_file_name(name))
}

/// Builds a cell's program into the slot's run folder.
pub fn build(cell: &Cell, install: &Install, slot: &Slot) -> Result<PathBuf> {
    let build_dir = slot.target_dir().join(cell.library.target().unwrap_or_default());
    let name = if cell.library == Library::MacOs { "bare" } else { "bare.exe" };
    reset_dir(&slot.run_dir())?;
    reset_dir(&build_dir)?;
    process::stdout(&mut cargo(cell, install, slot, "build")?)?;
    fs::rename(build_dir.join("release").join(name), slot.run_dir().join(name))?;
    fs::remove_dir_all(&build_dir)?;
    if cell.mode == Mode::Origin {
        symlink(install.root(), slot.run_dir().join("torch"))?;
    }
    Ok(slot.run_dir().join(name))
}

pub fn check(cell: &Cell, install: &Install, slot: &Slot) -> Result<Verdict> {
    let program = build(cell, install, slot)?;
    let (needed, has_cuda) = (needed(&program)?, install.backends.contains(&Backend::Cuda));
    let folder = match (cell.library, cell.mode) {
        (Library::MacOs, _) if cell.control.is_some() => "@rpath",
        (Library::MacOs, Mode::Absolute) => install.lib_dir.to_str().ok_or("the cache's path is not UTF-8")?,
        (Library::MacOs, Mode::Origin) => "@loader_path/torch/lib",
        (Library::MacOs, Mode::System) => "@rpath",
        _ => "",
    };
    let file = |name: &str| Path::new(folder).join(install.format.library_file(name)).display().to_string();
    let backends = ["torch_cpu", "torch_cuda", "c10_cuda"].map(file)[..if has_cuda { 3 } else { 1 }].to_vec();
    let is_kept = cell.control.is_none();
    if !needed.contains(&file("c10")) || backends.iter().any(|name| needed.contains(name) != is_kept) {
        return Err(format!(
            "it should need {} of {}, but needs {}",
            if is_kept { "all" } else { "none" },
            backends.join(", "),
            needed.join(", ")
        )
        .into());
    }

    let is_pinned = cell.library == Library::MacOs && folder != "@rpath";
    let library_path = Some(if is_pinned { "".into() } else { install.lib_dir.clone().into() });
    let report = verify::file(&program, &Options { library_path, ..Options::default() })?;
    let linked = report.linked.first().ok_or("verify finds no libtorch")?;
    let agrees = |backend: &Backend| linked.backend(*backend).and_then(|facts| facts.registered()) == Some(is_kept);
    if report.passes() != is_kept || !install.backends.iter().all(agrees) {
        return Err(format!("verify disagrees:\n{}", report.text(true, false)).into());
    }
    Ok(if is_kept {
        Verdict::Passed
    } else {
        Verdict::Lost(if has_cuda { "torch_cpu, torch_cuda" } else { "torch_cpu" }.into())
    })
}

/// Returns the libraries that a file needs, as read by LLVM, independently of the code under test.
fn needed(program: &Path) -> Result<Vec<String>> {
    let said = process::stdout(Command::new(llvm_tool("llvm-readobj")?).arg("--needed-libs").arg(program))?;
    let lines = said.lines().skip_while(|line| !line.starts_with("NeededLibraries")).skip(1);
    let names: Vec<_> = lines.map(str::trim).take_while(|line| *line != "]").map(str::to_owned).collect();
    Ok(names)
}
