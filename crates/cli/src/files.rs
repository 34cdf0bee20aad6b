//! Hides how symbolic links, file locks and permissions differ between Unix and Windows.

use std::fs::{File, Metadata, OpenOptions};
#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as symlink;
use std::path::Path;

/// The file to lock so that only one process at a time writes to a folder.
pub(crate) struct Lock {
    pub file: File,
    #[cfg(windows)]
    _removal: Removal,
}

#[cfg(unix)]
impl Lock {
    pub fn of(dir: &Path) -> std::io::Result<Self> {
        Ok(Self { file: File::open(dir)? })
    }
}

/// Windows cannot lock a folder, so this uses a file in it. Only the last process to close that file can delete it.
#[cfg(windows)]
impl Lock {
    pub fn of(dir: &Path) -> std::io::Result<Self> {
        use std::os::windows::fs::OpenOptionsExt;
        const READ_AND_WRITE: u32 = 1 | 2;
        let path = dir.join(".tensorlink-lock");
        Ok(Self { file: writer(0).create(true).share_mode(READ_AND_WRITE).open(&path)?, _removal: Removal(path) })
    }
}

#[cfg(windows)]
struct Removal(std::path::PathBuf);

#[cfg(windows)]
impl Drop for Removal {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// Returns a file's permission bits, or `0o777` on Windows.
#[cfg_attr(windows, allow(unused_variables))]
pub fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return metadata.mode();
    #[cfg(windows)]
    0o777
}

/// Returns options for writing a world-readable file that has the execute bits of `mode`.
#[cfg_attr(windows, allow(unused_variables))]
pub fn writer(mode: u32) -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(unix)]
    options.mode(0o644 | mode & 0o111);
    options
}
