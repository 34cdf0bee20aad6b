//! Small file operations whose errors name the file.

use crate::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use tensorlink_inspect::loader::Root;
pub(crate) use tensorlink_locate::files::{entries, link_name, name, soname};

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).map_err(Error::io("write", path))
}

/// Makes a hard link to a file, or a copy if the two paths are on different volumes.
pub(crate) fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    let linked = from.canonicalize().and_then(|real| fs::hard_link(real, to));
    // An existing name may be a hard link into an install, which a copy would overwrite.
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

/// Returns the way from the folder `from` to `path`. Both must be absolute.
pub(crate) fn relative(path: &Path, from: &Path) -> PathBuf {
    let shared = path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    from.components()
        .skip(shared)
        .map(|_| std::path::Component::ParentDir)
        .chain(path.components().skip(shared))
        .collect()
}

/// Returns the path at which this machine reaches a file that may be in a sysroot. A link there may have an absolute
/// target, which this machine would look for in its own folders.
pub(crate) fn followed(root: &Root, path: &Path) -> Option<PathBuf> {
    let is_in_sysroot = root.is_image() && path.starts_with(root.join("/"));
    let followed = if is_in_sysroot { root.real(path)? } else { path.to_owned() };
    followed.is_file().then_some(followed)
}

/// Returns text that changes when a file is replaced: its path, size and time.
pub(crate) fn stamp(path: &Path) -> String {
    let facts = path.metadata().ok().map(|metadata| {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        (metadata.len(), modified, path.canonicalize().ok())
    });
    format!("{path:?} {facts:?}\n")
}
