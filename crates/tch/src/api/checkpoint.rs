//! The files of Python's `torch.save`, as trees of values.

use super::Value;
use super::bridge::{c_path, done, get};
use super::tree::{Lent, owned_from};
use crate::convert::consume;
use std::path::Path;
use tch::Result;
use tensorlink_sys::torch::*;

/// Reads a checkpoint, and runs no code from it. Its tensors are on the CPU.
pub fn load(path: impl AsRef<Path>) -> Result<Value> {
    let path = c_path(path.as_ref())?;
    // SAFETY: the path outlives the call, which gives a value of our own.
    unsafe { owned_from(|out| tl_state_dict_load(path.as_ptr(), out)) }
}

/// Reads a checkpoint from memory, as [`load`] does from a file.
pub fn from_bytes(bytes: &[u8]) -> Result<Value> {
    // SAFETY: the length is that of the slice, and the call gives a value of our own.
    unsafe { owned_from(|out| tl_state_dict_from_bytes(bytes.as_ptr().cast(), bytes.len(), out)) }
}

/// Writes dense tensors and plain data, so that `torch.load(path, weights_only=True)` reads them. An existing file is
/// replaced only once the new one is complete.
pub fn save(value: &Value, path: impl AsRef<Path>) -> Result<()> {
    let path = c_path(path.as_ref())?;
    let lent = Lent::new([value])?;
    // SAFETY: the value and the path outlive the call.
    unsafe { done(tl_state_dict_save(lent.raw.as_ptr(), path.as_ptr())) }
}

/// Returns the bytes that [`save`] would write.
pub fn to_bytes(value: &Value) -> Result<Vec<u8>> {
    let lent = Lent::new([value])?;
    // SAFETY: the value outlives the call, which gives a string of our own.
    unsafe { Ok(consume(get(|out| tl_state_dict_to_bytes(lent.raw.as_ptr(), out))?, <[u8]>::to_vec)) }
}
