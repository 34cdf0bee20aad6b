//! A folder in which files are made before they get their real names.

use crate::files::Lock;
use crate::output::status;
use crate::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};

const NAME: &str = ".tensorlink-staging";

/// While it lives, no other process has one in the same parent. It is removed when dropped.
pub struct Staging {
    area: PathBuf,
    dir: PathBuf,
    _lock: Lock,
}

impl Staging {
    /// Waits for its turn, and clears what a killed run has left.
    pub fn new(parent: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(parent).and_then(|()| Lock::of(parent)).map_err(Error::io("write to", parent))?;
        if lock.file.try_lock().is_err() {
            status(format_args!("waiting for another run that writes to {}", parent.display()));
            lock.file.lock().map_err(Error::io("lock", parent))?;
        }
        let area = parent.join(NAME);
        let _ = fs::remove_dir_all(&area);
        // The child of a killed run may still be writing to the folder that it was given, so each run has another.
        let dir = fs::create_dir_all(&area).and_then(|()| tempfile::Builder::new().prefix("run").tempdir_in(&area));
        Ok(Self { dir: dir.map_err(Error::io("write to", parent))?.keep(), area, _lock: lock })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.area);
    }
}
