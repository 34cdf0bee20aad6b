use crate::{Error, Result};
use memmap2::Mmap;
use std::fs::File;
use std::path::Path;

/// Maps a regular file, so that only the pages that are looked at are read.
pub(crate) fn map(path: &Path) -> Result<Mmap> {
    // Checked before opening, because opening a named pipe blocks.
    let metadata = path.metadata().map_err(|error| Error::new(path, error))?;
    if !metadata.is_file() {
        return Err(Error::new(path, "not a regular file"));
    }
    if metadata.len() == 0 {
        return Err(Error::new(path, "the file is empty"));
    }
    let file = File::open(path).map_err(|error| Error::new(path, error))?;
    // SAFETY: the map is read-only. Like every linker and loader, this code relies on nobody rewriting an installed
    // library in place while it is read.
    unsafe { Mmap::map(&file) }.map_err(|error| Error::new(path, error))
}

/// Identifies a file, whichever path leads to it: its device and inode on Unix, and its canonical path elsewhere.
#[cfg(unix)]
pub(crate) type Identity = Option<(u64, u64)>;
#[cfg(not(unix))]
pub(crate) type Identity = Option<std::path::PathBuf>;

pub(crate) fn identity(path: &Path) -> Identity {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
    }
    #[cfg(not(unix))]
    path.canonicalize().ok()
}
