//! The loader's calls to Linux.

// Which of these items are used depends on which libraries are linked.
#![allow(dead_code)]

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tensorlink_locate::{Error, Result};

/// Returns the shared libraries of this process.
pub fn loaded_files() -> Vec<PathBuf> {
    type Files = Vec<(PathBuf, u64)>;
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, files: *mut c_void) -> c_int {
        // SAFETY: the loader passes a live record with a name, and the pointer that it was given.
        unsafe {
            let name = OsStr::from_bytes(CStr::from_ptr((*info).dlpi_name).to_bytes());
            (*files.cast::<Files>()).push((name.into(), (*info).dlpi_addr));
        }
        0
    }
    let mut files = Files::new();
    // SAFETY: the callback gets the vector back, and only during this call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut files).cast()) };
    // The working folder may have changed since a library was opened by a relative path, so the kernel is asked.
    let is_relative = |path: &Path| path.is_relative() && path.parent().is_some_and(|dir| !dir.as_os_str().is_empty());
    files
        .into_iter()
        .map(|(path, address)| is_relative(&path).then(|| mapped_at(address)).flatten().unwrap_or(path))
        .collect()
}

fn mapped_at(address: u64) -> Option<PathBuf> {
    let (maps, start) = (std::fs::read("/proc/self/maps").ok()?, format!("{address:x}-"));
    let line = maps.split(|byte| *byte == b'\n').find(|line| line.starts_with(start.as_bytes()))?;
    Some(OsStr::from_bytes(&line[line.iter().position(|byte| *byte == b'/')?..]).into())
}

/// A lock that keeps other copies of this crate in the process from loading. A mutex would not: each plug-in has its own.
pub struct ProcessLock(Option<File>);

impl ProcessLock {
    pub fn acquire() -> Self {
        Self(File::open("/proc/self/fd").ok().filter(|dir| dir.lock().is_ok()))
    }
}

impl Drop for ProcessLock {
    fn drop(&mut self) {
        // Closing is not enough if a child was forked meanwhile.
        self.0.iter().for_each(|dir| drop(dir.unlock()));
    }
}

/// Returns whether the program has more rights than the user who set its environment, as a setuid program has.
pub fn is_privileged() -> bool {
    // SAFETY: the call only reads a number.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Returns whether the main thread's stack is executable, as it is if the program or a tunable of glibc asked for that.
pub fn has_executable_stack() -> bool {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    String::from_utf8_lossy(&maps).lines().any(|line| line.ends_with("[stack]") && line.contains(" rwx"))
}

/// A file in memory from which code can be run.
pub struct MemoryFile(File);

impl MemoryFile {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let create = || {
            // SAFETY: the name is a C string. The descriptor is new, and the map is dropped unused.
            unsafe {
                let descriptor = libc::memfd_create(c"tensorlink-shim".as_ptr(), libc::MFD_CLOEXEC);
                let mut file =
                    if descriptor < 0 { return Err(io::Error::last_os_error()) } else { File::from_raw_fd(descriptor) };
                file.write_all(bytes)?;
                let map = libc::mmap(
                    std::ptr::null_mut(),
                    1,
                    libc::PROT_READ | libc::PROT_EXEC,
                    libc::MAP_PRIVATE,
                    descriptor,
                    0,
                );
                if map == libc::MAP_FAILED {
                    return Err(io::Error::last_os_error());
                }
                libc::munmap(map, 1);
                let file = Self(file);
                File::open(file.path()).map(|_| file)
            }
        };
        create().map_err(|error| {
            Error::new("this host does not let the program run code from memory, where it keeps its shim for libtorch")
                .with("reason", error)
                .help("allow memfd_create and executable maps of it, and mount /proc; or link libtorch, with the feature `torch`")
        })
    }

    /// Returns an unusual path to the file. The loader knows libraries by path, and may have seen the usual one before.
    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/../fd/{}", self.0.as_raw_fd()).into()
    }

    pub fn write_at(&self, bytes: &[u8], offset: usize) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(&self.0, bytes, offset as u64)
    }
}
