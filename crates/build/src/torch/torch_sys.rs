//! Whether torch-sys, in the same project, takes the same install.
//!
//! Cargo tells a build script nothing of other crates, so this reads `Cargo.lock`, and follows the rules of torch-sys 0.27.

use super::{Install, layout};
use crate::{Env, tool, vars};
use std::path::{Path, PathBuf};

/// Its entry in the lock file above `OUT_DIR`, or else above the folder in which cargo was started.
fn lock_entry(env: &Env) -> Option<String> {
    let starts = [env.given("OUT_DIR"), env.given("PWD")];
    let files =
        starts.into_iter().flatten().flat_map(|dir| Path::new(dir).ancestors()).map(|dir| dir.join("Cargo.lock"));
    let ours = files
        .filter_map(|file| std::fs::read_to_string(file).ok())
        .find(|text| text.contains("name = \"tensorlink-sys\""))?;
    ours.split("[[package]]").find(|entry| entry.contains("name = \"torch-sys\"")).map(str::to_owned)
}

/// What it takes instead of `install`, and why. `None` also if it would find nothing, since it then says so itself.
pub(super) fn other_choice(env: &Env, install: &Install) -> Option<String> {
    let entry = lock_entry(env)?;
    [vars::LIBTORCH, vars::LIBTORCH_LIB, vars::LIBTORCH_INCLUDE, vars::LIBTORCH_USE_PYTORCH]
        .into_iter()
        .for_each(|name| env.watch_var(name));
    // It takes each value as it is, and never one with a target's prefix.
    let as_it_is = |name| env.is_set(name).then(|| env.given(name).unwrap_or_default());
    if as_it_is(vars::LIBTORCH_STATIC).is_some_and(|value| !matches!(value, "0" | "false" | "FALSE"))
        && !install.is_static
    {
        return Some("archives, as it does unless LIBTORCH_STATIC is unset, 0 or false".to_owned());
    }
    let (root, source) = if env.is_set(vars::LIBTORCH_USE_PYTORCH) {
        let python = if env.is_set(vars::VIRTUAL_ENV) { "python" } else { "python3" };
        let package = tool::python_package(env, &env.which(python)?, "torch").ok()?;
        let is_same = same(&package.join("lib"), &install.lib_dir);
        return (!is_same).then(|| {
            format!("{}, from {python}, as it does for any value of LIBTORCH_USE_PYTORCH", package.display())
        });
    } else if let Some(root) = as_it_is(vars::LIBTORCH) {
        (PathBuf::from(root), "from LIBTORCH")
    } else if Path::new("/usr/lib/libtorch.so").exists() {
        (PathBuf::from("/usr"), "since LIBTORCH is not set")
    } else {
        // Only its feature `download-libtorch` has this dependency.
        return entry.contains("\"ureq").then(|| "one that it downloads, since LIBTORCH is not set".to_owned());
    };
    let below = |name, dir| as_it_is(name).map_or(root.clone(), PathBuf::from).join(dir);
    let (headers, libraries) = (below(vars::LIBTORCH_INCLUDE, "include"), below(vars::LIBTORCH_LIB, "lib"));
    if !headers.is_absolute() || !same(&headers, &install.include_dir) {
        // If there are none, its compiler takes the system's.
        return Some(format!("the headers in {}, {source}", headers.display()));
    }
    (layout::has_library(&libraries) && !same(&libraries, &install.lib_dir))
        .then(|| format!("{}, {source}", libraries.display()))
}

/// Conda's Python package has links to the files of its prefix, and a wheel's folder may be reached by a link.
fn same(a: &Path, b: &Path) -> bool {
    let real = |dir: &Path, file: &str| dir.join(file).canonicalize().ok();
    ["libc10.so", "libc10.a", "torch/csrc/api/include/torch/version.h"]
        .iter()
        .any(|file| real(a, file).is_some_and(|own| Some(own) == real(b, file)))
}
