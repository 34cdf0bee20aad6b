//! Programs that the scenarios and the benchmarks both need.

use crate::axes::Linker;
use crate::workspace::{Slot, cache, checkout, fixture};
use crate::{Result, process, provision};
use cargo_tensorlink::matrix::Toolchain;
use serde_json::Value;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::torch::Install;

/// Runs a cargo command that builds one program, and returns the program's path.
fn built_by(cargo: &mut Command) -> Result<PathBuf> {
    let said = process::stdout(cargo)?;
    let mut messages = said.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .ok_or("cargo built no program")?)
}

/// `cargo-tensorlink`, in the profile `dev` or `release`.
pub fn cli(profile: &str) -> Result<PathBuf> {
    let mut cargo = process::cargo();
    cargo.args(["build", "--message-format=json-render-diagnostics", "-p", "cargo-tensorlink", "--profile", profile]);
    built_by(cargo.current_dir(checkout()))
}

/// Builds a program of the tch fixture against the pinned wheel, into `dir`. `is_cured` adds tensorlink-sys.
///
/// All share one target folder, since torch-sys takes minutes to compile.
pub fn on_tch(name: &str, profile: &str, is_cured: bool, linker: Linker, dir: &Path) -> Result<PathBuf> {
    let target_dir = cache()?.join("tch");
    fs::create_dir_all(&target_dir)?;
    let lock = File::create(target_dir.join("lock"))?;
    lock.lock()?;
    let mut cargo = Slot::acquire()?.cargo("rustc")?;
    cargo
        .args(["--profile", profile, "--locked", "--message-format=json-render-diagnostics", "--bin", name])
        .args(is_cured.then_some("--features=cure"));
    cargo
        .arg("--")
        .args(Toolchain::find()?.linker_args(linker).iter().map(|argument| format!("-Clink-arg={argument}")));
    cargo.current_dir(fixture("tch")).env("CARGO_TARGET_DIR", &target_dir).env_remove("CARGO_INCREMENTAL");
    let program = dir.join(format!("{name}-{is_cured}-{}", linker.word()));
    fs::copy(built_by(cargo.env("LIBTORCH", provision::wheel(provision::PINNED_WHEEL)?.join("torch")))?, &program)?;
    Ok(program)
}

/// Compiles a C++ file of `fixtures/c` against libtorch's CPU libraries, into `dir`. The program finds them by itself.
pub fn in_plain_cxx(name: &str, install: &Install, dir: &Path) -> Result<PathBuf> {
    let (program, mut cxx) = (dir.join(name), provision::cxx(install));
    cxx.arg("-O2").arg(fixture(&format!("c/{name}.cpp"))).arg("-o").arg(&program).arg("-L").arg(&install.lib_dir);
    process::stdout(cxx.args(["-ltorch_cpu", "-lc10", "-Xlinker", "-rpath", "-Xlinker"]).arg(&install.lib_dir))?;
    Ok(program)
}
