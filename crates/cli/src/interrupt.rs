//! Turns Ctrl-C into an ordinary error, so that an interrupted command removes its temporary files.

use crate::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Installs handlers for SIGINT and SIGTERM. The first signal only sets a flag; a second one ends the process.
pub fn catch() {
    for signal in [SIGINT, SIGTERM] {
        // If registering fails, the signal ends the process, and the next run removes the leftover files.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&INTERRUPTED));
        let _ = signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED));
    }
}

pub fn check() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Error::new("interrupted")) } else { Ok(()) }
}

/// A reader that fails once SIGINT or SIGTERM has been caught.
pub struct Interruptible<R>(pub R);

impl<R: Read> Read for Interruptible<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        check().map_err(std::io::Error::other)?;
        self.0.read(buffer)
    }
}
