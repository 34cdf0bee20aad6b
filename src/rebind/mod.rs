//! Keeps a tensor library's folded-in code, such as MKL, apart from the program's own copy, such as OpenBLAS.
//!
//! The loader gives every reference to whichever of the two comes first. This module writes the address of the right
//! definition over each such reference. In a program it runs before any library is initialized, so it must not allocate,
//! panic or use thread-local storage.

mod process;

use process::Process;
use std::io;
use tensorlink_symbols::{Clash, each_clash};

/// Rebinds the files from the position `first` on in the loader's list. The earlier ones may be running, and stay as they
/// are. `on_clash` gets each clash with the outcome of its rebinding.
fn rebind(process: &Process, first: usize, on_clash: &mut dyn FnMut(&Clash, io::Result<()>)) {
    each_clash(process.objects(), first, &mut |clash| {
        if clash.user >= first {
            // SAFETY: the place is one that the loader fills with this symbol's address, and the file is not in use yet.
            let outcome = unsafe { process.bind(&clash) };
            on_clash(&clash, outcome);
        }
    });
}

/// Calls `open`, and rebinds the libraries that it has loaded.
#[cfg(any(torch_loaded, tensorflow_loaded))]
pub(crate) fn after_opening<T>(open: impl FnOnce() -> T) -> io::Result<T> {
    let first = process::count();
    let opened = open();
    let mut outcome = Ok(());
    Process::read(&mut |process| {
        rebind(process, first, &mut |_, result| {
            if result.is_err() {
                outcome = result;
            }
        });
    })?;
    outcome.map(|()| opened)
}

#[cfg(rebinds)]
mod start;
