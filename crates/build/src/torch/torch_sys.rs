//! Checks whether torch-sys, in the same project, takes the same install.
//!
//! Cargo tells a build script nothing about other crates, so this reads `Cargo.lock` and follows torch-sys 0.27's rules.

use super::Install;
use crate::{Env, Version};
use std::path::{Path, PathBuf};
use tensorlink_locate::search::{Findable, python_package};
use tensorlink_locate::{torch, vars};

/// The fix for every disagreement with torch-sys.
pub const ADAPTER_ADVICE: &str =
    "add the crate tensorlink-tch and write `use tensorlink_tch as _;`, which runs any tch on this libtorch";

/// The lock file of a project in which torch-sys would take a libtorch.
pub struct Lock {
    file: PathBuf,
    /// The entry of torch-sys, if the project has that crate.
    entry: Option<String>,
}

impl Lock {
    /// Reads the lock file above `OUT_DIR`, or else above the folder in which cargo was started.
    pub fn read(env: &Env) -> Option<Self> {
        let dirs =
            [env.given("OUT_DIR"), env.given("PWD")].into_iter().flatten().flat_map(|dir| Path::new(dir).ancestors());
        let mut files = dirs
            .map(|dir| dir.join("Cargo.lock"))
            .filter_map(|file| Some((file.clone(), std::fs::read_to_string(file).ok()?)));
        let (file, text) = files.find(|(_, text)| text.contains("name = \"tensorlink-sys\""))?;
        let entry = text.split("[[package]]").find(|entry| entry.contains("name = \"torch-sys\"")).map(str::to_owned);
        (!may_have_adapter(env, &text)).then_some(Self { file, entry })
    }

    /// Returns a warning if torch-sys is made for another release, against which its C++ will not compile.
    pub fn other_release(&self, env: &Env, install: &Install) -> Option<String> {
        let version = Version::parse(self.entry.as_ref()?.split_once("version = \"")?.1)?;
        let vendored = self.file.with_file_name("vendor/torch-sys");
        let (major, minor) = torch::release_of_torch_sys(env, version, vec![vendored])?.series();
        (install.version.series() != (major, minor)).then(|| {
            format!(
                "torch-sys {version} is made for libtorch {major}.{minor}, but the install is {}: {ADAPTER_ADVICE}",
                install.version
            )
        })
    }

    /// Returns what torch-sys takes in place of `install`, and why, if the project has torch-sys.
    pub fn other_choice(&self, env: &Env, install: &Install) -> Option<String> {
        // Only the feature `download-libtorch` gives torch-sys this dependency. A torch-sys that is added later may have it.
        let choice = choice(env, install, self.entry.as_ref().is_none_or(|entry| entry.contains("\"ureq")));
        // The file is watched only if a change to it could matter, since each change then runs the build script again.
        if choice.is_some() || !env.is_set(vars::LIBTORCH) {
            env.watch_file(&self.file);
        }
        self.entry.as_ref().and(choice)
    }
}

/// Returns what torch-sys takes in place of `install`, and why, if the project has torch-sys.
pub fn other_choice(env: &Env, install: &Install) -> Option<String> {
    Lock::read(env)?.other_choice(env, install)
}

/// Returns whether the build may have `tensorlink-tch`, which switches off the build script of torch-sys.
///
/// The lock file lists the crates of the whole workspace, but a build of `tensorlink-sys` that lacks one of the adapter's
/// features cannot have the adapter. A member that turns on all of them itself is taken to have it, and goes unchecked.
fn may_have_adapter(env: &Env, lock_text: &str) -> bool {
    let lacks = |feature: &&str| !env.is_set(&format!("CARGO_FEATURE_{feature}"));
    let is_ruled_out =
        env.given("CARGO_PKG_NAME") == Some("tensorlink-sys") && ["OPS", "AUTOGRAD", "JIT"].iter().any(lacks);
    lock_text.contains("name = \"tensorlink-tch\"") && !is_ruled_out
}

/// Returns `None` if torch-sys takes `install`, and also if it finds nothing, since it then reports that itself.
fn choice(env: &Env, install: &Install, downloads: bool) -> Option<String> {
    [vars::LIBTORCH, vars::LIBTORCH_LIB, vars::LIBTORCH_INCLUDE, vars::LIBTORCH_USE_PYTORCH]
        .into_iter()
        .for_each(|name| env.watch_var(name));
    // torch-sys takes each value as it is, and never reads one with a target's prefix.
    let as_it_is = |name| env.is_set(name).then(|| env.given(name).unwrap_or_default());
    if as_it_is(vars::LIBTORCH_STATIC).is_some_and(|value| !matches!(value, "0" | "false" | "FALSE"))
        && !install.is_static
    {
        return Some("archives, as it does unless LIBTORCH_STATIC is unset, 0 or false".to_owned());
    }
    let (root, source) = if env.is_set(vars::LIBTORCH_USE_PYTORCH) {
        let python = if env.is_set(vars::VIRTUAL_ENV) { "python" } else { "python3" };
        let package = python_package(env, &env.which(python)?, "torch").ok()?;
        let is_same = same(&package.join("lib"), &install.lib_dir);
        return (!is_same).then(|| {
            format!("{}, from {python}, as it does for any value of LIBTORCH_USE_PYTORCH", package.display())
        });
    } else if let Some(root) = as_it_is(vars::LIBTORCH) {
        (PathBuf::from(root), "from LIBTORCH")
    } else if Path::new("/usr/lib/libtorch.so").exists() {
        (PathBuf::from("/usr"), "since LIBTORCH is not set")
    } else {
        return downloads.then(|| "one that it downloads, since LIBTORCH is not set".to_owned());
    };
    let below = |name, dir| as_it_is(name).map_or(root.clone(), PathBuf::from).join(dir);
    let (headers, libraries) = (below(vars::LIBTORCH_INCLUDE, "include"), below(vars::LIBTORCH_LIB, "lib"));
    if !headers.is_absolute() || !same(&headers, &install.include_dir) {
        // If that folder has no headers, the compiler of torch-sys takes the system's.
        return Some(format!("the headers in {}, {source}", headers.display()));
    }
    (torch::Install::is_in(&libraries) && !same(&libraries, &install.lib_dir))
        .then(|| format!("{}, {source}", libraries.display()))
}

/// Returns whether two folders have the same files. Conda's Python package has links to the files of its prefix.
fn same(a: &Path, b: &Path) -> bool {
    let real = |dir: &Path, file: &str| dir.join(file).canonicalize().ok();
    ["libc10.so", "libc10.a", "torch/csrc/api/include/torch/version.h"]
        .iter()
        .any(|file| real(a, file).is_some_and(|own| Some(own) == real(b, file)))
}
