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

/// Returns the folder of a crate that the package in `dir` depends on, and downloads the crate if necessary.
pub fn source_of(name: &str, dir: &Path) -> Result<PathBuf> {
    let said = process::stdout(process::cargo().args(["metadata", "--format-version=1"]).current_dir(dir))?;
    let metadata: Value = serde_json::from_str(&said)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).ok_or("cargo lists no such crate")?;
    Ok(Path::new(manifest).with_file_name(""))
}

/// Downloads a release of a crate, and returns its folder.
pub fn download_crate(name: &str, release: &str) -> Result<PathBuf> {
    let package = tempfile::tempdir()?;
    let manifest =
        format!("package.name = \"user\"\nlib.path = \"Cargo.toml\"\ndependencies.{name} = \"={release}\"\n");
    fs::write(package.path().join("Cargo.toml"), manifest)?;
    source_of(name, package.path())
}

/// A build of the tch fixture. All share one target folder, since stock torch-sys takes minutes to compile.
#[derive(Clone)]
pub struct OnTch {
    /// The fixture's features, separated by commas. With none, it is built on stock tch.
    pub features: &'static str,
    pub profile: &'static str,
    pub linker: Linker,
    pub libtorch: PathBuf,
    /// The value of `TENSORLINK_STATIC_OPS`.
    pub operators: Option<String>,
}

impl OnTch {
    /// A build against the pinned wheel, in which tch itself is not optimised.
    pub fn new(features: &'static str) -> Result<Self> {
        let libtorch = provision::wheel(provision::PINNED_WHEEL)?.join("torch");
        Ok(Self { features, profile: "cells", linker: Linker::RustLld, libtorch, operators: None })
    }

    /// Builds one of the fixture's programs, and copies it into `dir`.
    pub fn build(&self, name: &str, dir: &Path) -> Result<PathBuf> {
        let target_dir = cache()?.join("tch");
        fs::create_dir_all(&target_dir)?;
        let lock = File::create(target_dir.join("lock"))?;
        lock.lock()?;
        let mut cargo = Slot::acquire()?.cargo("rustc")?;
        cargo.args(["--profile", self.profile, "--locked", "--message-format=json-render-diagnostics", "--bin", name]);
        cargo.envs(self.operators.iter().map(|list| ("TENSORLINK_STATIC_OPS", list)));
        cargo.args(["--features", self.features, "--"]);
        cargo.args(Toolchain::find()?.linker_args(self.linker).iter().map(|argument| format!("-Clink-arg={argument}")));
        cargo.current_dir(fixture("tch")).env("CARGO_TARGET_DIR", &target_dir).env_remove("CARGO_INCREMENTAL");
        cargo.env("LIBTORCH", &self.libtorch);
        if self.features.split(',').any(|feature| feature == "mapping") {
            cargo.env("TORCH_SYS_SOURCE", source_of("torch-sys", &fixture("tch"))?);
        }
        let program = dir.join(format!("{name}-{}-{}", self.features, self.linker.word()));
        fs::copy(built_by(&mut cargo)?, &program)?;
        Ok(program)
    }
}

/// Compiles a C++ file of `fixtures/c` against libtorch's CPU libraries, into `dir`. The program finds them by itself.
pub fn in_plain_cxx(name: &str, install: &Install, dir: &Path) -> Result<PathBuf> {
    let (program, mut cxx) = (dir.join(name), provision::cxx(install));
    cxx.arg("-O2").arg(fixture(&format!("c/{name}.cpp"))).arg("-o").arg(&program).arg("-L").arg(&install.lib_dir);
    process::stdout(cxx.args(["-ltorch_cpu", "-lc10", "-Xlinker", "-rpath", "-Xlinker"]).arg(&install.lib_dir))?;
    Ok(program)
}
