//! Writes traces that [Perfetto](https://ui.perfetto.dev) opens.

use super::bridge::{OnExit, c_path, done, get};
use std::cell::Cell;
use std::ffi::CString;
use std::path::Path;
use tch::{Device, Result};
use tensorlink_sys::torch::*;

/// Runs `body`, and writes a trace of the operators and [ranges](range) of the calling thread. If `device` is a GPU,
/// the trace also has what the GPUs did. A process can make only one trace at a time.
pub fn record<T>(path: impl AsRef<Path>, device: Device, body: impl FnOnce() -> T) -> Result<T> {
    let path = c_path(path.as_ref())?;
    let is_running = Cell::new(true);
    // SAFETY: the path outlives the call, and the profiler is stopped on the thread that started it.
    unsafe {
        done(tl_profiler_start(device.is_cuda()))?;
        // The profiler is still running after a panic, and after a failure to create the file.
        let _discard = OnExit(|| {
            if is_running.get() {
                tl_error_free(tl_profiler_stop(std::ptr::null()));
            }
        });
        let result = body();
        done(tl_profiler_stop(path.as_ptr()))?;
        is_running.set(false);
        Ok(result)
    }
}

/// Runs `body`, and gives that span a name in the trace. It records nothing outside [`record`].
pub fn range<T>(name: &str, body: impl FnOnce() -> T) -> Result<T> {
    let name = CString::new(name)?;
    // SAFETY: the name outlives the call, and the range is freed once, on this thread.
    unsafe {
        let range = get(|out| tl_range_new(name.as_ptr(), out))?;
        let _end = OnExit(|| tl_range_free(range));
        Ok(body())
    }
}
