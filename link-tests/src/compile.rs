//! Builds a cell, and moves its files away from everything that cargo made.

use crate::axes::*;
use crate::cell::Cell;
use crate::siblings::Siblings;
use crate::workspace::{Slot, fixture, reset_dir};
use crate::{Result, platform, process, python, slice};
use cargo_tensorlink::matrix::{self, Toolchain};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::torch::Install;

/// A built cell.
pub struct Built {
    /// What to start.
    pub program: PathBuf,
    /// The file that libtorch is linked into: the program, or a library beside it.
    pub linked: PathBuf,
}

/// The fixture's package, and which of its targets.
fn package(cell: &Cell) -> &'static [&'static str] {
    match (cell.control, cell.task, cell.consumer) {
        _ if cell.library == Library::Loaded => &["loads", "--bin", "loads"],
        (None, ..) if cell.calls_stable_abi() => &["stable-app", "--bin", "stable-app"],
        _ if cell.calls_stable_abi() => &["control-stable"],
        (Some(Control::C10), ..) => &["control-c10"],
        (Some(_), ..) if cell.library.is_optimised_slice() => &["control-app", "--features", "kernels"],
        (Some(_), ..) => &["control-app"],
        _ if cell.library.is_optimised_slice() => &["kernels"],
        (_, Some(_), _) => &["tasks"],
        _ if cell.section == Section::Listed => &["listed"],
        (.., Consumer::Middle) => &["app", "--bin", "app"],
        (.., Consumer::Test) => &["app", "--test", "observe"],
        (.., Consumer::Direct) => &["direct"],
        (.., Consumer::Cdylib) => &["cdylib"],
        (.., Consumer::Dylib) => &["dylib-app"],
        (.., Consumer::Silent) => &["silent"],
        (.., Consumer::Staticlib) => &["staticlib"],
    }
}

fn target<'a>(cell: &Cell, toolchain: &'a Toolchain) -> &'a str {
    cell.library.target().unwrap_or(&toolchain.host)
}

/// Returns a cell's cargo command, with extra `features`. Arguments for the final rustc can be appended to it.
pub fn cargo(cell: &Cell, features: &str, install: &Install, slot: &Slot, toolchain: &Toolchain) -> Result<Command> {
    let mut cargo = platform::cargo(cell.library, slot, "rustc")?;
    // With --target, flags do not apply to build scripts, so their dependencies are not recompiled.
    cargo
        .args(["--release", "--message-format", "json-render-diagnostics", "--target", target(cell, toolchain), "-p"])
        .args(package(cell))
        .args(["--features", features]);
    if let Some(task) = cell.task {
        cargo.args(["--features", task.feature()]).env("TENSORLINK_STATIC_KEEP", task.groups());
    } else if cell.is_fully_static() && cell.consumer != Consumer::Silent && cell.section != Section::Listed {
        cargo.args(["--features", "probe"]);
    }
    if cell.section == Section::Listed && cell.control.is_none() {
        let usual = if cell.library.is_optimised_slice() { slice::kernels::OPERATORS } else { "aten::add_.Tensor" };
        cargo.env("TENSORLINK_STATIC_OPS", cell.task.map_or(usual, Task::operators));
    }
    cargo.env("LIBTORCH_LIB", &install.lib_dir).env("LIBTORCH_INCLUDE", &install.include_dir);
    // A build for the stable ABI fails if it tries to compile any C++.
    let compiler = if cell.calls_stable_abi() { "false" } else { cell.compiler.word() };
    cargo.env("TENSORLINK_RUNTIME_PATH", cell.mode.setting()).env("CXX", compiler);
    cargo.env("CONTROL_WHOLE_ARCHIVE", (cell.control == Some(Control::Whole)).to_string());

    set_profile(&mut cargo, cell);
    let mut flags: Vec<_> = toolchain.linker_args(cell.linker).iter().map(|arg| format!("-Clink-arg={arg}")).collect();
    cargo.arg("--");
    match cell.consumer {
        Consumer::Dylib => {
            // This finds the dylib and the standard library beside the program. No libtorch is there.
            flags.extend(["-Cprefer-dynamic".into(), "-Clink-arg=-Wl,-rpath,$ORIGIN".into()]);
            cargo.args(cell.no_pie.then_some("-Crelocation-model=static"));
        }
        // For these two consumers, it is the C host program that is linked without PIE.
        Consumer::Cdylib | Consumer::Staticlib => {}
        _ => flags.extend(cell.no_pie.then(|| "-Crelocation-model=static".into())),
    }
    if cell.is_static() && cell.consumer == Consumer::Silent {
        // The preloaded probe needs to see the symbols. Exporting them pulls no member from an archive.
        cargo.arg("-Clink-arg=-Wl,--export-dynamic");
    }
    if cell.library == Library::Slice && !cell.strip {
        // The simulator finds the guards by the symbol table. mold 1.10 drops that when cargo only strips debug info.
        cargo.arg("-Cstrip=none");
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(cargo)
}

/// Gives the release profile the settings of a cell.
pub fn set_profile(cargo: &mut Command, cell: &Cell) {
    matrix::set_profile(cargo, cell.opt, cell.lto);
    let profile = [
        ("PANIC", cell.panic_abort.then_some("abort")),
        ("STRIP", cell.strip.then_some("symbols")),
        ("CODEGEN_UNITS", cell.one_codegen_unit.then_some("1")),
    ];
    cargo.envs(profile.into_iter().filter_map(|(key, value)| Some((format!("CARGO_PROFILE_RELEASE_{key}"), value?))));
}

/// Puts a cell's files, and all that it reads when it runs, into the slot's run folder.
pub fn build(cell: &Cell, install: &Install, slot: &Slot, toolchain: &Toolchain, siblings: &Siblings) -> Result<Built> {
    let run_dir = slot.run_dir();
    reset_dir(&run_dir)?;
    let built = match siblings.take(cell, &run_dir) {
        Some(program) => Built { linked: program.clone(), program },
        None => from_nothing(cell, install, slot, toolchain, siblings)?,
    };
    if cell.mode == Mode::Origin {
        fs::create_dir(run_dir.join("torch"))?;
        link_origin_folder(cell, install, &built, &run_dir.join("torch/lib"))?;
    }
    if cell.task == Some(Task::TorchScript) {
        fs::copy(python::model()?, run_dir.join("model.pt"))?;
    }
    Ok(built)
}

/// Builds a cell in an empty folder, moves its files to the run folder, and deletes the rest.
fn from_nothing(
    cell: &Cell,
    install: &Install,
    slot: &Slot,
    toolchain: &Toolchain,
    siblings: &Siblings,
) -> Result<Built> {
    let (run_dir, build_dir) = (slot.run_dir(), slot.target_dir().join(target(cell, toolchain)));
    reset_dir(&build_dir)?;
    let mut cargo = cargo(cell, "", install, slot, toolchain)?;
    siblings.link_too(cell, &mut cargo, toolchain);
    let messages = process::stdout(&mut cargo)?;
    let messages: Vec<Value> = messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let take = |file: &Path| -> Result<PathBuf> {
        let moved = run_dir.join(file.file_name().ok_or("an artifact has no name")?);
        fs::rename(file, &moved)?;
        Ok(moved)
    };
    let release = build_dir.join("release");
    let executable = || {
        let last = messages.iter().rev().find_map(|message| message["executable"].as_str());
        take(Path::new(last.ok_or("cargo built no program")?))
    };
    let mut host = Command::new("cc");
    host.args(toolchain.linker_args(cell.linker))
        .args(cell.no_pie.then_some("-no-pie"))
        .args(cell.strip.then_some("-s"));
    host.arg("-o").arg(run_dir.join("host"));

    let built = match cell.consumer {
        Consumer::Cdylib => {
            process::stdout(host.arg(fixture("c/dlopen_host.c")).arg("-ldl"))?;
            Built { program: run_dir.join("host"), linked: take(&release.join("libcdylib.so"))? }
        }
        Consumer::Staticlib => {
            host.arg(fixture("c/static_host.c")).arg(release.join("libstaticlib.a"));
            process::stdout(host.args(["-Wl,--gc-sections", "-Wl,--as-needed"]).arg(link_args(cell, &messages)?))?;
            Built { program: run_dir.join("host"), linked: run_dir.join("host") }
        }
        Consumer::Dylib => {
            let is_std = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "so");
            for library in fs::read_dir(&toolchain.lib_dir)?.flatten().map(|entry| entry.path()).filter(is_std) {
                crate::symlink(&library, run_dir.join(library.file_name().unwrap_or_default()))?;
            }
            Built { program: executable()?, linked: take(&release.join("deps/libdylib.so"))? }
        }
        _ => executable().map(|program| Built { linked: program.clone(), program })?,
    };
    fs::remove_dir_all(&build_dir)?;
    Ok(built)
}

/// Puts the libraries where `origin:` says, as a user who ships the program would.
fn link_origin_folder(cell: &Cell, install: &Install, built: &Built, folder: &Path) -> Result<()> {
    if !cell.is_static() {
        return Ok(crate::symlink(&install.lib_dir, folder)?);
    }
    // A static libtorch still needs some shared libraries, from the system as well as from the install.
    fs::create_dir(folder)?;
    let loader = tensorlink_inspect::loader::Loader::new(install.arch);
    let linked = tensorlink_inspect::SharedObject::open(&built.linked)?;
    for name in linked.needed().iter().filter_map(|needed| needed.strip_prefix("$ORIGIN/torch/lib/")) {
        let real = [install.lib_dir.join(name)].into_iter().chain(loader.cached(name)).find(|path| path.exists());
        crate::symlink(real.ok_or_else(|| format!("{name} is nowhere"))?, folder.join(name))?;
    }
    Ok(())
}

/// The response file that the build wrote for C programs, as an argument.
fn link_args(cell: &Cell, messages: &[Value]) -> Result<String> {
    let out_dirs = messages.iter().filter_map(|message| message["out_dir"].as_str());
    let file = out_dirs
        .map(|dir| Path::new(dir).join("torch-link.rsp"))
        .find(|file| file.exists())
        .ok_or("no torch-link.rsp was written")?;
    if !cell.is_static() {
        // --no-as-needed alone would keep the libraries. Remove it, so that the cell tests the shim's anchors.
        fs::write(&file, fs::read_to_string(&file)?.replace("--no-as-needed", "--as-needed"))?;
    }
    Ok(format!("@{}", file.display()))
}
