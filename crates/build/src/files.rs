//! Small file operations whose errors name the file.

use crate::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).map_err(Error::io("write", path))
}

/// Gives a file a second name, or a copy where that is on another volume.
pub(crate) fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    let linked = from.canonicalize().and_then(|real| fs::hard_link(real, to));
    // A copy would be written through a name that is there, and so into its install.
    let copy = |error: std::io::Error| if to.exists() { Err(error) } else { fs::copy(from, to).map(drop) };
    linked.or_else(copy).map_err(Error::io("write", to))
}

pub(crate) fn create_dir(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).map_err(Error::io("create", dir))
}

/// Makes `dir` exist and be empty.
pub(crate) fn reset_dir(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir).map_err(Error::io("clear", dir))?;
    }
    create_dir(dir)
}

/// The entries of a folder, sorted; none if it cannot be read.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The last part of a path, or "" if there is none in UTF-8.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Text that changes when a file is replaced: its path, size and time.
pub(crate) fn stamp(path: &Path) -> String {
    let facts = path.metadata().ok().map(|metadata| {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        (metadata.len(), modified, path.canonicalize().ok())
    });
    format!("{path:?} {facts:?}\n")
}
