//! Saves a file by writing a temporary one beside it, and renaming that once it is complete.

use super::boundary::{Failure, Result};
use crate::torch::*;
use std::ffi::c_void;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The most saves to one path that can run at once.
const MAX_SAVES: usize = 4096;

/// The outer error is that of the code that writes, and the inner one that of its destination.
pub type Written = Result<io::Result<()>>;

/// Replaces the file at `path` with what `write` writes. If `path` is a symlink, the link is kept and its target is replaced.
pub fn replace(path: &Path, write: &dyn Fn(&mut dyn Write) -> Written) -> Result<()> {
    let target = if path.is_symlink() { path.canonicalize().unwrap_or_else(|_| path.into()) } else { path.into() };
    let unwritable = |reason| Failure::from(tensorlink_formats::Error::io("write", path, &reason));
    let earlier = fs::metadata(&target).ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return Err(Failure::new(TL_ERROR_FILE, &format!("\"{}\" is not a regular file", path.display())));
    }

    let (mut file, temporary) = claim(&target, earlier.as_ref()).map_err(unwritable)?;
    let written = write(&mut file).and_then(|written| written.and_then(|()| file.sync_all()).map_err(unwritable));
    // Windows neither renames nor removes a claimed file. On Unix the claim must last until the name is free again.
    let claim = cfg!(unix).then_some(file);
    let outcome = written.and_then(|()| fs::rename(&temporary, &target).map_err(unwritable));
    if outcome.is_err() {
        let _ = fs::remove_file(&temporary);
    }
    drop(claim);
    outcome
}

/// Lends a destination to the shim. After a failed write it takes nothing more, and the error is returned at the end.
pub fn with_sink(destination: &mut dyn Write, call: &dyn Fn(tl_private_sink) -> Result<()>) -> Written {
    type State<'a> = (&'a mut dyn Write, io::Result<()>);
    unsafe extern "C" fn write(context: *mut c_void, data: *const c_void, length: usize) {
        // SAFETY: the context is the state below, and the shim passes `length` bytes.
        let ((destination, outcome), bytes) =
            unsafe { (&mut *context.cast::<State>(), tl_span { data, length }.as_slice()) };
        if outcome.is_ok() {
            *outcome = destination.write_all(bytes);
        }
    }

    let mut state: State = (destination, Ok(()));
    call(tl_private_sink { write: Some(write), context: (&raw mut state).cast() })?;
    Ok(state.1)
}

/// Each save takes the first name that no running save has, and so replaces what a killed one left.
fn claim(target: &Path, earlier: Option<&fs::Metadata>) -> io::Result<(File, PathBuf)> {
    for number in 0..MAX_SAVES {
        let mut path = target.as_os_str().to_owned();
        path.push(format!(".saving-{number}.tmp"));
        match system::claim(path.as_ref(), earlier) {
            Err(reason) if reason.kind() == io::ErrorKind::AlreadyExists => {}
            claimed => return Ok((claimed?, path.into())),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// A claim is a lock, which the system releases however its process ends.
#[cfg(unix)]
mod system {
    use std::fs::{self, File, Metadata, Permissions, TryLockError};
    use std::io;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
    use std::path::Path;

    /// Creates a file with the permissions and the owners of `earlier`. Fails with `AlreadyExists` if the name is claimed.
    pub fn claim(path: &Path, earlier: Option<&Metadata>) -> io::Result<File> {
        remove_unclaimed(path);
        let mode = if earlier.is_some() { 0o600 } else { 0o666 };
        let file = File::options().write(true).create_new(true).mode(mode).open(path)?;
        // On a file system without locks, nobody can take the file for an unclaimed one either.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !is_at(&file, path) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        if let Some(earlier) = earlier {
            copy_access(&file, earlier);
        }
        Ok(file)
    }

    fn remove_unclaimed(path: &Path) {
        if !fs::symlink_metadata(path).is_ok_and(|found| found.is_file()) {
            return;
        }
        // NFS locks only a file that is open for writing.
        let Ok(file) = File::options().write(true).open(path).or_else(|_| File::open(path)) else { return };
        if file.try_lock().is_ok() && is_at(&file, path) {
            let _ = fs::remove_file(path);
        }
    }

    /// Returns whether `path` still names this open file. Another process may have removed it before it was locked.
    fn is_at(file: &File, path: &Path) -> bool {
        let (Ok(opened), Ok(named)) = (file.metadata(), fs::symlink_metadata(path)) else { return false };
        (opened.dev(), opened.ino()) == (named.dev(), named.ino())
    }

    /// Only root may give a file away, but its owner may change its group. Another group gets what everyone had.
    fn copy_access(file: &File, from: &Metadata) {
        let group = Some(from.gid());
        let has_group = fchown(file, Some(from.uid()), group).is_ok() || fchown(file, None, group).is_ok();
        let others_as_group = (from.mode() & 0o7) << 3;
        let mode = if has_group { from.mode() & 0o777 } else { from.mode() & 0o707 | others_as_group };
        let _ = file.set_permissions(Permissions::from_mode(mode));
    }
}

/// A claim is an open file that nothing else may delete. If another save takes the name just before the renaming, that
/// file is claimed, and this save fails.
#[cfg(windows)]
mod system {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::os::windows::fs::OpenOptionsExt;
    use std::path::Path;

    /// Creates a file. Fails with `AlreadyExists` if the name is claimed.
    pub fn claim(path: &Path, _: Option<&Metadata>) -> io::Result<File> {
        const FILE_SHARE_READ: u32 = 1;
        let _ = fs::remove_file(path);
        File::options().write(true).create_new(true).share_mode(FILE_SHARE_READ).open(path)
    }
}
