//! Provides a temporary folder in which files are prepared before they are renamed into place.

use crate::files::Lock;
use crate::output::status;
use crate::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};

const NAME: &str = ".tensorlink-staging";

/// A staging folder, which is removed on drop. Only one process at a time can have one in a given parent folder.
pub struct Staging {
    area: PathBuf,
    dir: PathBuf,
    _lock: Lock,
}

impl Staging {
    /// Waits for the lock on `parent`, removes what a killed run left behind, and creates the staging folder.
    pub fn new(parent: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(parent).and_then(|()| Lock::of(parent)).map_err(Error::io("write to", parent))?;
        if lock.file.try_lock().is_err() {
            status(format_args!("waiting for another run that writes to {}", parent.display()));
            lock.file.lock().map_err(Error::io("lock", parent))?;
        }
        let area = parent.join(NAME);
        let _ = fs::remove_dir_all(&area);
        // The child of a killed run may still be writing to that run's folder, so each run gets a new name.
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
