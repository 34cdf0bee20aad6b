//! Modes of the calling thread. Each lasts for the call of a closure, so modes always end in the reverse of their order.

use super::bridge::{OnExit, get, invalid, raw_device};
use tch::{Device, Kind, Result};
use tensorlink_sys::torch::*;

/// # Safety
///
/// `enter` must give a mode that the caller owns, or fail.
unsafe fn within<T>(enter: impl FnOnce(*mut *mut tl_mode) -> *mut tl_error, body: impl FnOnce() -> T) -> Result<T> {
    let mode = get(enter)?;
    let _leave = OnExit(|| tl_mode_free(mode));
    Ok(body())
}

/// Runs `body` in inference mode, which is faster than `tch::no_grad`. Tensors that are made there can never take part
/// in a backward pass.
pub fn inference_mode<T>(body: impl FnOnce() -> T) -> Result<T> {
    // SAFETY: the call gives a mode of our own.
    unsafe { within(|out| tl_mode_inference(true, out), body) }
}

/// Runs `body` with autocast to `Kind::Half` or `Kind::BFloat16`, on all devices of the type of `device`.
pub fn autocast<T>(device: Device, kind: Kind, body: impl FnOnce() -> T) -> Result<T> {
    let dtype = match kind {
        Kind::Half => TL_DTYPE_FLOAT16,
        Kind::BFloat16 => TL_DTYPE_BFLOAT16,
        _ => return Err(invalid(format!("autocast takes Kind::Half or Kind::BFloat16, not Kind::{kind:?}"))),
    };
    let device_type = raw_device(device)?.kind;
    // SAFETY: the call gives a mode of our own.
    unsafe { within(|out| tl_mode_autocast(device_type, dtype, true, out), body) }
}

/// Runs `body` without the autocast that an outer scope has turned on for the type of `device`.
pub fn without_autocast<T>(device: Device, body: impl FnOnce() -> T) -> Result<T> {
    let device_type = raw_device(device)?.kind;
    let usual = if device_type == TL_DEVICE_CPU { TL_DTYPE_BFLOAT16 } else { TL_DTYPE_FLOAT16 };
    // SAFETY: the call gives a mode of our own.
    unsafe { within(|out| tl_mode_autocast(device_type, usual, false, out), body) }
}
