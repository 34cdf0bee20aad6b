//! Real libraries for the tests, installed into the cache on first use.

use crate::workspace::{self, cache, checkout, reset_dir};
use crate::{Result, process, wheel};
use cargo_tensorlink::fetch::{self, Request, Source, Via};
use cargo_tensorlink::framework::Framework;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::Env;
use tensorlink_build::torch::{self, Backend, Install};

/// The wheel that the matrix runs on.
pub const PINNED_WHEEL: &str = wheel::VERSION;
/// A wheel with the pre-C++11 string ABI.
pub const OLD_ABI_WHEEL: &str = "2.0.1";
const CONDA_RELEASE: &str = "2.13.0";

/// Reads the install in a folder, as `LIBTORCH` would name it.
pub fn read(dir: &Path) -> Result<Install> {
    Ok(torch::locate(&Env::from_iter([("LIBTORCH", std::path::absolute(dir)?)]))?)
}

/// Returns the cache's folder `name`, and calls `fill` to create it unless an earlier run finished doing so.
pub fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let dir = cache()?.join(name);
    fs::create_dir_all(dir.parent().unwrap_or(&dir))?;
    let lock = File::create(cache()?.join(format!("{name}.lock")))?;
    lock.lock()?;
    let marker = dir.join("complete");
    if !marker.exists() {
        reset_dir(&dir)?;
        fill(&dir)?;
        fs::write(marker, "1\n")?;
    }
    Ok(dir)
}

/// An install by `cargo tensorlink fetch`, in a store that builds do not search. `arguments` are for pip or conda.
pub fn fetched(library: Framework, version: &str, variant: &str, via: Via, arguments: &[&str]) -> Result<PathBuf> {
    let quiet: &[&str] = match via {
        Via::Pip => &["--quiet", "--no-cache-dir"],
        Via::Conda => &["--quiet", "--override-channels"],
    };
    let source = Source::Package(Some(via), quiet.iter().chain(arguments).map(Into::into).collect());
    let request = Request { library, version: Some(fetch::release(version)?), variant: Some(variant.into()), source };
    Ok(request.provide(&cache()?.join("fetched/v1"), || {})?.0.dir)
}

/// pip arguments for a wheel that is never imported. Every release has a wheel for this Python version.
pub const ANY_PYTHON: [&str; 2] = ["--python-version", "3.11"];

/// A CUDA wheel of torch from pip's index, with the packages that it needs.
pub fn wheel(version: &str) -> Result<PathBuf> {
    match version {
        PINNED_WHEEL => wheel::whole(),
        _ => fetched(Framework::Torch, version, "cuda", Via::Pip, &ANY_PYTHON),
    }
}

/// The command that installs packages into a folder.
pub fn pip(dir: &Path) -> Command {
    let mut pip = pip_install();
    pip.arg("--target").arg(dir);
    pip
}

/// A `pip install` that is still to be told where to install.
pub fn pip_install() -> Command {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--no-cache-dir", "--no-compile", "--no-user", "--quiet"]);
    pip.env("PIP_REQUIRE_VIRTUALENV", "0").env("PIP_ROOT_USER_ACTION", "ignore");
    pip
}

/// conda-forge's CPU libtorch.
pub fn conda() -> Result<PathBuf> {
    fetched(Framework::Torch, CONDA_RELEASE, "cpu", Via::Conda, &[])
}

/// The libtorch that the user's settings name, or else one with CUDA that a build would find.
pub fn users_own() -> Result<Option<Install>> {
    let env = Env::process();
    let mut named = env.flag("LIBTORCH_USE_PYTORCH")? == Some(true);
    for setting in ["LIBTORCH", "LIBTORCH_LIB"] {
        named |= env.text(setting)?.is_some();
    }
    match torch::locate(&env) {
        found if named => Ok(Some(found?)),
        found => Ok(found.ok().filter(|install| install.backends.contains(&Backend::Cuda))),
    }
}

/// The shared libtorch of the matrix: the user's own, or else the pinned wheel.
pub fn shared() -> Result<Install> {
    users_own()?.map_or_else(|| read(&wheel::to_load()?), Ok)
}

/// The static install, or why it cannot be had here. `TENSORLINK_TEST_STATIC` names one in place of the usual one.
pub fn archives() -> Result<std::result::Result<PathBuf, String>> {
    if let Some(dir) = Env::process().path("TENSORLINK_TEST_STATIC")? {
        return Ok(Ok(dir));
    }
    let (dir, script) = (cache()?.join("static-libtorch-2.6.0"), checkout().join("ci/static-libtorch"));
    let check = process::capture(Command::new(&script).arg("--check"))?;
    if !check.status.success() {
        let reason = process::tail(&check.stderr);
        return Ok(Err(format!(
            "{}; on Debian 12, run: ci/static-libtorch {}",
            reason.trim_start_matches("error: "),
            dir.display()
        )));
    }
    if !dir.join("complete").exists() {
        eprintln!(
            "building static libtorch from Debian's source, once: 30 to 50 minutes on two cores, and 1.3 GB in {}",
            dir.display()
        );
        eprintln!("(`cargo link-tests` with no arguments takes a slice of it instead)");
    }
    process::show(Command::new(script).arg(&dir))?;
    Ok(Ok(dir))
}

/// Makes a CPU-only install from symbolic links to the CPU libraries of a CUDA install, since PyPI has no CPU wheel.
pub fn without_cuda(install: &Install) -> Result<PathBuf> {
    cached(&format!("work/without-cuda-{}", fingerprint(&(&install.lib_dir, install.label()))), |dir| {
        fs::create_dir(dir.join("lib"))?;
        let main = install.lib_dir.join("libtorch_cpu.so").to_string_lossy().into_owned();
        for library in tensorlink_inspect::loader::Loader::new(install.arch).resolve(&[main]).loaded {
            let path = library.object.path();
            if path.starts_with(install.root()) {
                crate::symlink(path, dir.join("lib").join(path.file_name().unwrap_or_default()))?;
            }
        }
        Ok(fs::write(dir.join("build-version"), format!("{}+cpu\n", install.version))?)
    })
}

/// The folder of `preload.so` and `probe.so` for an install. Neither links a tensor library.
pub fn preloaded_probe(install: &Install) -> Result<PathBuf> {
    let [preload, probe, header] = ["c/preload.c", "probe/cxx/facts.cpp", "probe/cxx/fact.hpp"].map(workspace::fixture);
    let key =
        fingerprint(&(fs::read(&preload)?, fs::read(&probe)?, fs::read(header)?, &install.lib_dir, install.label()));
    cached(&format!("work/probe-{key}"), |dir| {
        process::stdout(
            Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(dir.join("preload.so")).arg(preload).arg("-ldl"),
        )?;
        Ok(process::stdout(cxx(install).arg("-shared").arg(probe).arg("-o").arg(dir.join("probe.so"))).map(drop)?)
    })
}

/// A C++ compiler, set up for an install's headers.
pub fn cxx(install: &Install) -> Command {
    let (settings, mut command) = (install.cxx_settings(), Command::new("c++"));
    command.args([format!("-std=c++{}", settings.standard), "-fPIC".into(), "-O1".into(), "-DNDEBUG".into()]);
    command.args(settings.defines.iter().map(|define| format!("-D{define}")));
    for dir in settings.include_dirs {
        command.arg("-I").arg(dir);
    }
    command
}

pub fn fingerprint(inputs: &impl std::hash::Hash) -> String {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(inputs))
}
