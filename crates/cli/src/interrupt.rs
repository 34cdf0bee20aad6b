//! Lets long work end by its usual error path on Ctrl-C, so that its temporary files are removed.

use crate::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on the first signal is only noted. A second one ends the process.
pub fn catch() {
    for signal in [SIGINT, SIGTERM] {
        // Without a handler the signal ends the process, and the next run clears what is left.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&INTERRUPTED));
        let _ = signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED));
    }
}

pub fn check() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Error::new("interrupted")) } else { Ok(()) }
}

/// A reader that fails once a signal has come.
pub struct Interruptible<R>(pub R);

impl<R: Read> Read for Interruptible<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        check().map_err(std::io::Error::other)?;
        self.0.read(buffer)
    }
}
