//! Passes tensors between this module and [`crate::torch`]. No element is copied.

use super::AtenTensorHandle;
use crate::torch::{self, tl_private_tensor_from_stable, tl_private_tensor_to_stable, tl_tensor};
use std::ptr::null_mut;

/// Returns a handle for the same tensor, which the caller owns. Fails if `tensor` is null.
///
/// # Safety
///
/// `tensor` must be live or null. It stays the caller's.
pub unsafe fn handle_from_tensor(tensor: *const tl_tensor) -> Result<AtenTensorHandle, torch::Error> {
    let mut handle = null_mut();
    // SAFETY: the caller vouches for the tensor.
    unsafe { torch::check(tl_private_tensor_to_stable(tensor, &mut handle)) }?;
    Ok(handle.cast())
}

/// Returns a reference to the same tensor, which the caller owns. Fails if `handle` is null or its tensor is undefined.
///
/// # Safety
///
/// `handle` must be live or null. It stays the caller's.
pub unsafe fn tensor_from_handle(handle: AtenTensorHandle) -> Result<*mut tl_tensor, torch::Error> {
    let mut tensor = null_mut();
    // SAFETY: the caller vouches for the handle.
    unsafe { torch::check(tl_private_tensor_from_stable(handle.cast(), &mut tensor)) }?;
    Ok(tensor)
}
