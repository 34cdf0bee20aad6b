//! Real installs of TensorFlow, and operator libraries for them, in the cache.

use crate::provision::{cached, conda_prefix, fingerprint, pip};
use crate::{Result, process, workspace};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::Env;
use tensorlink_build::tensorflow::{self, Install};

const PINNED: &str = "2.22.0";

/// Reads the install in a folder, as `TENSORFLOW_DIR` would name it.
pub fn read(dir: &Path) -> Result<Install> {
    Ok(tensorflow::locate(&Env::from_iter([("TENSORFLOW_DIR", std::path::absolute(dir)?)]))?)
}

fn fetch(package: &str, version: &str, size: &str) -> Result<PathBuf> {
    if !version.split('.').all(|part| part.parse::<u32>().is_ok()) {
        return Err(format!("{version:?} is not a release of TensorFlow, such as {PINNED}").into());
    }
    cached(&format!("{package}-{version}"), |dir| {
        eprintln!("fetching {package} {version} with pip: about {size} in {}", dir.display());
        let mut pip = pip(dir);
        if (package, version) != ("tensorflow-cpu", PINNED) {
            // Only that one is ever imported, and every release has a wheel for this Python.
            pip.args(["--no-deps", "--python-version", "3.11", "--only-binary", ":all:"]);
        }
        process::show(pip.arg("--no-warn-conflicts").arg(format!("{package}=={version}")))
    })
}

/// A CPU wheel.
pub fn wheel(version: &str) -> Result<PathBuf> {
    fetch("tensorflow-cpu", version, "1.5 GB")
}

pub fn pinned() -> Result<PathBuf> {
    wheel(PINNED)
}

/// The pinned release with GPU kernels, and without CUDA's libraries.
pub fn gpu() -> Result<PathBuf> {
    fetch("tensorflow", PINNED, "2 GB")
}

/// The classic layout.
pub fn conda() -> Result<PathBuf> {
    conda_prefix("libtensorflow", "2.19.1", "cpu*")
}

/// A folder with the operation `Triple`, as `libtriple.so` and as `libtriple.a`.
pub fn custom_op(install: &Install) -> Result<PathBuf> {
    let source = workspace::fixture("c/tensorflow_op.cpp");
    cached(&format!("work/tensorflow-op-{}", fingerprint(&(std::fs::read(&source)?, &install.libraries))), |dir| {
        // The classic layout has the functions, but not their headers.
        let headers = pinned()?.join("tensorflow/include");
        let run = |program, arguments: &[&str], paths: &[PathBuf]| {
            process::stdout(Command::new(program).current_dir(dir).args(arguments).args(paths)).map(drop)
        };
        run("c++", &["-std=c++17", "-fPIC", "-c", "-o", "triple.o", "-I"], &[headers, source])?;
        run("c++", &["-shared", "-o", "libtriple.so", "triple.o"], &install.libraries)?;
        run("ar", &["rcs", "libtriple.a", "triple.o"], &[])
    })
}
