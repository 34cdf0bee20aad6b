//! The folder into which a package is unpacked. libtorch's own loader always uses /tmp, and leaves the files of a killed
//! process there for good.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use tensorlink_formats::{Archive, Error, Member, Result};

/// The 1 is the version of this scheme.
const PREFIX: &str = "tensorlink-package-1-";
pub const ADVICE: &str = "choose another folder with TMPDIR or unpack_folder, or load an unzipped package";

/// A private folder without subfolders, which its process keeps locked, and which is removed when it is dropped.
pub struct Unpacked {
    parent: PathBuf,
    pub path: PathBuf,
    lock: File,
}

impl Unpacked {
    /// Unpacks files into a new folder in `parent`, or else in the temporary folder.
    pub fn new(parent: Option<&Path>, archive: &Archive, files: &[(&str, Member)]) -> Result<Self> {
        let variable = std::env::var_os("TMPDIR").filter(|value| !value.is_empty());
        let parent = parent.or(variable.as_deref().map(Path::new)).unwrap_or(Path::new("/tmp"));
        let folder = Self::create(parent).map_err(|reason| unwritable(parent, &reason))?;
        folder.remove_abandoned();

        for (name, member) in files {
            let opened = File::options().write(true).create_new(true).mode(0o700).open(folder.path.join(name));
            let mut file = opened.map_err(|reason| unwritable(parent, &reason))?;
            archive.copy(*member, &mut |piece| file.write_all(piece).map_err(|reason| unwritable(parent, &reason)))?;
        }
        Ok(folder)
    }

    /// Changes single bytes of one of the files.
    pub fn patch(&self, file: &Path, bytes: &[(u64, u8)]) -> Result<()> {
        let unwritable = |reason| unwritable(&self.parent, &reason);
        let file = File::options().write(true).open(file).map_err(unwritable)?;
        bytes.iter().try_for_each(|(position, byte)| file.write_all_at(&[*byte], *position)).map_err(unwritable)
    }

    fn create(parent: &Path) -> io::Result<Self> {
        let real_parent = parent.canonicalize()?;
        // Another process may take the new folder for an abandoned one, until it is locked.
        loop {
            let path = real_parent.join(format!("{PREFIX}{:016x}", RandomState::new().hash_one(std::process::id())));
            DirBuilder::new().mode(0o700).create(&path)?;
            let lock = match File::open(&path) {
                Err(reason) if reason.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // On a file system without locks, nobody can take the folder for an abandoned one either.
            let _ = lock.lock();
            if path.exists() {
                return Ok(Self { parent: parent.into(), path, lock });
            }
        }
    }

    /// A lock ends with its process, so a folder of this user that can be locked has no process any more.
    fn remove_abandoned(&self) {
        let (Ok(own), Ok(entries)) = (self.lock.metadata(), fs::read_dir(&self.parent)) else { return };
        for entry in entries.flatten() {
            let has_prefix = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
            let is_ours = has_prefix && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == own.uid());
            if is_ours
                && entry.file_name() != self.path.file_name().unwrap_or_default()
                && let Ok(folder) = File::open(entry.path())
                && folder.try_lock().is_ok()
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

impl Drop for Unpacked {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

fn unwritable(parent: &Path, reason: &io::Error) -> Error {
    Error::file(format!("it cannot be unpacked in \"{}\": {reason}", parent.display())).help(ADVICE)
}
