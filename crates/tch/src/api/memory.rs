//! The memory of an accelerator, and libtorch's cache of it.

use super::bridge::{done, get, raw_device};
use tch::{Device, Result};
use tensorlink_sys::torch::*;

pub use tensorlink_sys::torch::{tl_memory_info as Available, tl_memory_stats as Stats};

/// Returns the statistics of libtorch's allocator. It needs libtorch 2.9.
pub fn stats(device: Device) -> Result<Stats> {
    let device = raw_device(device)?;
    // SAFETY: the call only fills its out-parameter.
    unsafe { get(|out| tl_memory_query(device, out)) }
}

/// Sets the peaks in [`stats`] to the current use. It needs libtorch 2.9.
pub fn reset_peak(device: Device) -> Result<()> {
    // SAFETY: the call takes no pointers.
    unsafe { done(tl_memory_reset_peak(raw_device(device)?)) }
}

/// Gives the unused memory in the cache back to the driver, on all devices of this type. It needs libtorch 2.9.
pub fn empty_cache(device: Device) -> Result<()> {
    // SAFETY: the call takes no pointers.
    unsafe { done(tl_memory_empty_cache(raw_device(device)?.kind)) }
}

/// Returns the free and the total memory, as the driver counts them for all processes.
pub fn available(device: Device) -> Result<Available> {
    let device = raw_device(device)?;
    // SAFETY: the call only fills its out-parameter.
    unsafe { get(|out| tl_memory_available(device, out)) }
}
