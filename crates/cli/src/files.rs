//! Links and permissions, which differ from host to host.

use std::fs::{File, Metadata, OpenOptions};
#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as symlink;

/// Its permission bits; on Windows, all.
#[cfg_attr(windows, allow(unused_variables))]
pub fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return metadata.mode();
    #[cfg(windows)]
    0o777
}

/// Options to write a file that anyone may read, and that those may run whom `mode` allows to.
#[cfg_attr(windows, allow(unused_variables))]
pub fn writer(mode: u32) -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(unix)]
    options.mode(0o644 | mode & 0o111);
    options
}
