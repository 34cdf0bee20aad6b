//! The pinned CUDA wheel of torch, installed one package at a time, so that an interrupted download loses little.

use crate::workspace::{cache, reset_dir};
use crate::{Result, process, provision};
use cargo_tensorlink::output::status;
use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use tensorlink_locate::files::{entries, name};

pub const VERSION: &str = "2.15.0";

/// A package of pip's index.
pub struct Package {
    /// As in the name of its `.dist-info` folder.
    name: &'static str,
    version: &'static str,
    /// The size of its download for x86_64.
    pub megabytes: u32,
    /// The room that it takes on disk.
    pub installed_megabytes: u32,
}

const fn package(name: &'static str, version: &'static str, megabytes: u32, installed_megabytes: u32) -> Package {
    Package { name, version, megabytes, installed_megabytes }
}

/// The wheel, and each package with a library that the loader needs for `libtorch_cuda.so`.
const TO_LOAD: [Package; 13] = [
    package("nvidia_cuda_runtime", "13.2.86", 2, 8),
    package("nvidia_cufile", "1.17.1.22", 1, 4),
    package("nvidia_cuda_cupti", "13.2.86", 12, 49),
    package("nvidia_cuda_nvrtc", "13.2.86", 47, 120),
    package("nvidia_nvjitlink", "13.5.79", 47, 117),
    package("nvidia_nvshmem_cu13", "3.7.2", 135, 201),
    package("nvidia_cusparse", "12.7.10.12", 151, 168),
    package("nvidia_cusparselt_cu13", "0.8.1", 170, 234),
    package("nvidia_nccl_cu13", "2.30.7", 216, 253),
    package("nvidia_cufft", "12.2.0.57", 218, 292),
    package("nvidia_cublas", "13.4.1.3", 405, 564),
    package("nvidia_cudnn_cu13", "9.26.0.51", 519, 889),
    package("torch", VERSION, 539, 1181),
];

/// What else Python needs to import it, and what libtorch opens later. Triton is left out, since only a GPU can use it.
const THE_REST: [Package; 13] = [
    package("nvidia_cusolver", "12.2.0.11", 228, 300),
    package("nvidia_nvtx", "13.2.86", 1, 1),
    package("cuda_bindings", "13.5.1", 8, 30),
    package("cuda_pathfinder", "1.10.2", 1, 1),
    package("filelock", "4.7.0", 1, 1),
    package("fsspec", "2026.9.0", 1, 1),
    package("jinja2", "3.1.6", 1, 1),
    package("markupsafe", "3.0.4", 1, 1),
    package("mpmath", "1.3.0", 1, 2),
    package("networkx", "3.6.1", 2, 8),
    package("setuptools", "84.2.1", 1, 5),
    package("sympy", "1.14.0", 6, 30),
    package("typing_extensions", "4.16.0", 1, 1),
];

impl Package {
    fn is_in(&self, dir: &Path) -> bool {
        dir.join(format!("{}-{}.dist-info", self.name, self.version)).exists()
    }
}

/// Returns the wheel's folder in the tests' own store, named as `cargo tensorlink fetch` would name it.
fn folder() -> Result<PathBuf> {
    Ok(cache()?.join(format!("fetched/v1/torch-{VERSION}+cu132-pip")))
}

/// The packages that [`to_load`] would still have to download.
pub fn missing_to_load() -> Result<Vec<&'static Package>> {
    let dir = folder()?;
    Ok(TO_LOAD.iter().filter(|package| !package.is_in(&dir)).collect())
}

/// The wheel with only what a program needs to load it.
pub fn to_load() -> Result<PathBuf> {
    install(&TO_LOAD)
}

/// The wheel as Python can import it.
pub fn whole() -> Result<PathBuf> {
    to_load()?;
    install(&THE_REST)
}

fn install(packages: &[Package]) -> Result<PathBuf> {
    let dir = folder()?;
    if packages.iter().all(|package| package.is_in(&dir)) {
        return Ok(dir);
    }
    fs::create_dir_all(&dir)?;
    let (lock, staging) = (File::create(cache()?.join("wheel.lock"))?, cache()?.join("wheel.partial"));
    lock.lock()?;
    for (index, package) in packages.iter().enumerate().filter(|(_, package)| !package.is_in(&dir)) {
        let Package { name, version, megabytes, .. } = package;
        status(format_args!("wheel: package {} of {}, {name} {version} ({megabytes} MB)", index + 1, packages.len()));
        // The pip of a killed run may still be writing to that run's folder, so each run gets a new one.
        reset_dir(&staging)?;
        let scratch = tempfile::tempdir_in(&staging)?;
        let mut pip = provision::pip(&scratch.path().join("target"));
        // pip unpacks into TMPDIR first, and /tmp is often small.
        pip.env("TMPDIR", scratch.path()).args(["--no-deps", "--only-binary=:all:"]).arg(format!("{name}=={version}"));
        // This undoes `--quiet`, and so brings pip's progress bar back.
        pip.args((std::io::stderr().is_terminal() && *megabytes > 100).then_some("--verbose"));
        process::show(&mut pip).map_err(|error| {
            error.with("package", format_args!("{name} {version}")).help("run this again: it goes on with that package")
        })?;
        merge(&scratch.path().join("target"), &dir)?;
    }
    let _ = fs::remove_dir_all(staging);
    Ok(dir)
}

/// Merges a package's files into the install. Its `.dist-info` moves last, and so marks the package as complete.
fn merge(from: &Path, to: &Path) -> Result<()> {
    let mut parts = entries(from);
    parts.sort_by_key(|part| name(part).ends_with(".dist-info"));
    for part in parts {
        match to.join(name(&part)) {
            shared if shared.is_dir() => merge(&part, &shared)?,
            target => fs::rename(&part, target)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_that_share_a_folder_keep_each_others_files() {
        let dir = tempfile::tempdir().unwrap();
        let (staged, installed) = (dir.path().join("staged"), dir.path().join("installed"));
        for file in
            [staged.join("nvidia/lib/b.so"), staged.join("b-1.dist-info/RECORD"), installed.join("nvidia/lib/a.so")]
        {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let staged_package = package("b", "1", 0, 0);
        assert!(!staged_package.is_in(&installed));
        merge(&staged, &installed).unwrap();
        assert!(staged_package.is_in(&installed));
        assert_eq!(entries(&installed.join("nvidia/lib")).len(), 2);
    }
}
