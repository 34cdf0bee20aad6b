//! Keeps a tensor library's folded-in code, such as MKL, apart from the program's own copy, such as OpenBLAS.
//!
//! The loader gives every reference to whichever of the two comes first. This module writes the address of the right
//! definition over each such reference. In a program it runs before any library is initialized, so it must not allocate,
//! panic or use thread-local storage.

mod process;
#[cfg(rebinds)]
mod start;

use process::Process;
use tensorlink_symbols::{Clash, each_clash};

/// Rebinds the files from the position `first` on in the loader's list. The earlier ones may be running, and stay as they
/// are. Fails with the first clash whose reference could not be written.
#[allow(clippy::result_large_err, reason = "nothing may be allocated")]
fn rebind<'a>(process: &Process<'a>, first: usize) -> Result<(), Clash<'a>> {
    let mut failed = None;
    each_clash(process.objects(), first, &mut |clash| {
        // SAFETY: the place is one that the loader fills with this symbol's address, and the file is not in use yet.
        if clash.user >= first && unsafe { process.bind(&clash) }.is_err() {
            failed.get_or_insert(clash);
        }
    });
    failed.map_or(Ok(()), Err)
}

/// Calls `open`, and rebinds the libraries that it has loaded.
#[cfg(any(torch_loaded, tensorflow_loaded))]
pub(crate) fn after_opening<T>(open: impl FnOnce() -> T) -> std::io::Result<T> {
    let first = process::count();
    let opened = open();
    let mut is_done = false;
    Process::read(&mut |process| is_done = rebind(process, first).is_ok())?;
    if is_done { Ok(opened) } else { Err(std::io::ErrorKind::PermissionDenied.into()) }
}
