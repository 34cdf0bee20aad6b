//! Keeps what the `cmake` crate prints out of a build script's own output.

use std::fs::File;
use std::io;
#[cfg(unix)]
use std::{
    io::Write,
    os::fd::{AsFd, AsRawFd, OwnedFd},
};

/// Sends standard output and standard error to a file for as long as it lives.
#[cfg(unix)]
pub(super) struct Redirect([OwnedFd; 2]);

#[cfg(unix)]
impl Redirect {
    pub fn to(file: &File) -> io::Result<Self> {
        let saved = Self([io::stdout().as_fd().try_clone_to_owned()?, io::stderr().as_fd().try_clone_to_owned()?]);
        Self::point_at([file.as_raw_fd(); 2]);
        Ok(saved)
    }

    fn point_at(descriptors: [i32; 2]) {
        let _ = io::stdout().flush();
        for (from, to) in descriptors.into_iter().zip([libc::STDOUT_FILENO, libc::STDERR_FILENO]) {
            // SAFETY: `from` is open, and `to` stays open throughout, so no owner's descriptor is closed.
            unsafe { libc::dup2(from, to) };
        }
    }
}

#[cfg(unix)]
impl Drop for Redirect {
    fn drop(&mut self) {
        Self::point_at(self.0.each_ref().map(AsRawFd::as_raw_fd));
    }
}

/// This type cannot be made, because a build from source needs a Unix host.
#[cfg(not(unix))]
pub(super) struct Redirect(#[allow(dead_code)] File);

#[cfg(not(unix))]
impl Redirect {
    pub fn to(_: &File) -> io::Result<Self> {
        Err(io::Error::other("a build from source is not supported on this host"))
    }
}
