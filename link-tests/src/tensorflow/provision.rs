//! Real installs of TensorFlow, and operator libraries for them, in the cache.

use crate::provision::{ANY_PYTHON, cached, fetched, fingerprint};
use crate::{Result, process, workspace};
use cargo_tensorlink::fetch::Via;
use cargo_tensorlink::framework::Framework;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::Env;
use tensorlink_build::tensorflow::{self, Install};

pub const PINNED: &str = "2.22.0";

/// Reads the install in a folder, as `TENSORFLOW_DIR` would name it.
pub fn read(dir: &Path) -> Result<Install> {
    Ok(tensorflow::locate(&Env::from_iter([("TENSORFLOW_DIR", std::path::absolute(dir)?)]))?)
}

fn fetch(version: &str, variant: &str) -> Result<PathBuf> {
    // Only the pinned CPU wheel is ever imported.
    let bare = [&ANY_PYTHON[..], &["--no-deps"]].concat();
    fetched(
        Framework::Tensorflow,
        version,
        variant,
        Via::Pip,
        if (version, variant) == (PINNED, "cpu") { &[] } else { &bare },
    )
}

/// A CPU wheel.
pub fn wheel(version: &str) -> Result<PathBuf> {
    fetch(version, "cpu")
}

pub fn pinned() -> Result<PathBuf> {
    wheel(PINNED)
}

/// The pinned release with GPU kernels, and without CUDA's libraries.
pub fn gpu() -> Result<PathBuf> {
    fetch(PINNED, "cuda")
}

/// The classic layout.
pub fn conda() -> Result<PathBuf> {
    fetched(Framework::Tensorflow, "2.19.1", "cpu", Via::Conda, &[])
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
        Ok(run("ar", &["rcs", "libtriple.a", "triple.o"], &[])?)
    })
}
