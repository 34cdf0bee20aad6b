//! The one release of libtorch that a release of the crate torch-sys is made for.

use crate::{Env, Version, files, text};
use std::path::PathBuf;

/// Returns the release of libtorch that torch-sys `version` compiles against.
///
/// It is read from that crate's build script, in one of `source_dirs` or among cargo's downloads. Without the source,
/// only the series of the releases up to 0.27 is known.
pub fn release_of_torch_sys(env: &Env, version: Version, source_dirs: Vec<PathBuf>) -> Option<Version> {
    let cargo_home = env.given("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let registries = cargo_home.map(|home| files::entries(&home.join("registry/src"))).unwrap_or_default();
    let downloads = registries.iter().map(|registry| registry.join(format!("torch-sys-{version}")));
    let script = source_dirs.into_iter().chain(downloads).find_map(|dir| text::read(&dir.join("build.rs")).ok());

    let stated = script.and_then(|script| Version::parse(script.split_once("const TORCH_VERSION: &str = \"")?.1));
    stated.or(match version.series() {
        (0, series @ 13..=26) => Some(Version::new(2, series - 13, 0)),
        (0, 27) => Some(Version::new(2, 15, 0)),
        _ => None,
    })
}
