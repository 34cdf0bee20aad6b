//! Restores the libraries that `pip install --target` loses.
//!
//! Intel's wheels keep their libraries in `<name>.data/data/lib`. With `--target`, pip installs into a temporary prefix,
//! and moves everything out of it except the folder `lib`, which it takes for the parent of the Python packages alone.

use super::archive;
use crate::{Error, Result};
use std::fs;
use std::path::Path;
use tensorlink_locate::files::{entries, name};

/// Puts the lost libraries of the packages in `dir` into its `lib`. `download` must put the named wheels into a folder.
pub fn restore(dir: &Path, scratch: &Path, download: impl FnOnce(&[String], &Path) -> Result<()>) -> Result<()> {
    let packages: Vec<_> = entries(dir).iter().filter_map(|entry| lacking_libraries(entry)).collect();
    if packages.is_empty() {
        return Ok(());
    }
    let (wheels, unpacked) = (scratch.join("wheels"), scratch.join("wheel"));
    download(&packages, &wheels)?;
    for wheel in entries(&wheels) {
        archive::unpack(&wheel, &unpacked)?;
        for data in entries(&unpacked).iter().filter(|entry| name(entry).ends_with(".data")) {
            merge(&data.join("data/lib"), &dir.join("lib")).map_err(Error::io("write to", dir))?;
        }
        fs::remove_dir_all(&unpacked).map_err(Error::io("remove", &unpacked))?;
    }
    Ok(())
}

/// Returns `name==version` for a `.dist-info` folder whose package had a shared library in the prefix's `lib`.
fn lacking_libraries(entry: &Path) -> Option<String> {
    let (package, version) = name(entry).strip_suffix(".dist-info")?.split_once('-')?;
    // The record's paths start at the prefix's `lib/python`.
    let is_lost =
        |line: &str| line.strip_prefix("../").is_some_and(|path| !path.starts_with("../") && path.contains(".so"));
    fs::read_to_string(entry.join("RECORD")).ok()?.lines().any(is_lost).then(|| format!("{package}=={version}"))
}

fn merge(from: &Path, to: &Path) -> std::io::Result<()> {
    for entry in entries(from) {
        fs::create_dir_all(to)?;
        match to.join(name(&entry)) {
            shared if shared.is_dir() => merge(&entry, &shared)?,
            target => fs::rename(&entry, target)?,
        }
    }
    Ok(())
}
