//! Passes tensors to and from the raw API of `tensorlink-sys`, and other libraries through DLPack. Nothing is copied.

use super::bridge::{self, adopt, done, get, handle, invalid};
use std::ptr::NonNull;
use tch::{Result, Tensor};
use tensorlink_sys::torch::*;

pub use tensorlink_sys::torch::{tl_dlpack, tl_dlpack_versioned, tl_tensor};

/// Returns the tensor's handle, which is valid while `tensor` lives. Do not free it.
pub fn as_handle(tensor: &Tensor) -> *mut tl_tensor {
    handle(tensor)
}

/// Returns a new reference to the tensor, which the caller frees with `tl_tensor_free`.
pub fn to_handle(tensor: &Tensor) -> Result<*mut tl_tensor> {
    // SAFETY: the tensor is live.
    unsafe { get(|out| tl_tensor_retain(handle(tensor), out)) }
}

/// Returns a tensor that owns the handle. Null gives an undefined tensor.
///
/// # Safety
///
/// The handle must be null, or a reference that the caller owns and does not use again.
pub unsafe fn from_handle(handle: *mut tl_tensor) -> Result<Tensor> {
    adopt(handle)
}

/// Returns a tensor with a reference of its own. Null gives an undefined tensor.
///
/// # Safety
///
/// The handle must be null or live.
pub unsafe fn clone_from_handle(handle: *mut tl_tensor) -> Result<Tensor> {
    bridge::retain(handle)
}

/// An owned `DLManagedTensorVersioned`.
pub struct Dlpack(NonNull<tl_dlpack_versioned>);

impl Dlpack {
    /// Exports a dense tensor on the CPU or a GPU. From then on its storage cannot grow, since that would move it.
    pub fn from_tensor(tensor: &Tensor) -> Result<Self> {
        // SAFETY: the tensor is live, and the call gives a managed tensor of our own.
        unsafe {
            let exported = Self::from_raw(get(|out| tl_tensor_to_dlpack_versioned(handle(tensor), out))?)?;
            done(tl_tensor_lock_storage(handle(tensor)))?;
            Ok(exported)
        }
    }

    /// Returns a tensor over the same memory. Fails for read-only memory.
    pub fn into_tensor(self) -> Result<Tensor> {
        // SAFETY: the call takes the managed tensor even if it fails, and gives a tensor of our own.
        unsafe { adopt(get(|out| tl_tensor_from_dlpack_versioned(self.into_raw(), out))?) }
    }

    /// Takes ownership of what another library exported. Fails for null.
    ///
    /// # Safety
    ///
    /// `managed` must be valid until its deleter is called, which nothing else may do, and which may be on any thread.
    pub unsafe fn from_raw(managed: *mut tl_dlpack_versioned) -> Result<Self> {
        NonNull::new(managed).map(Self).ok_or_else(|| invalid("the DLPack tensor is null"))
    }

    /// Gives up ownership, for a consumer that calls the deleter.
    pub fn into_raw(self) -> *mut tl_dlpack_versioned {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }
}

impl Drop for Dlpack {
    fn drop(&mut self) {
        // SAFETY: `self` owns the managed tensor.
        unsafe { self.0.as_ref().deleter.inspect(|deleter| deleter(self.0.as_ptr())) };
    }
}

/// Exports a tensor as [`Dlpack::from_tensor`] does, but as the `DLManagedTensor` of DLPack before 1.0. The consumer
/// calls its deleter.
pub fn to_legacy_dlpack(tensor: &Tensor) -> Result<*mut tl_dlpack> {
    // SAFETY: the tensor is live.
    unsafe {
        done(tl_tensor_lock_storage(handle(tensor)))?;
        get(|out| tl_tensor_to_dlpack(handle(tensor), out))
    }
}

/// Imports a `DLManagedTensor`, and calls its deleter once, even after a failure.
///
/// # Safety
///
/// `managed` must be valid until its deleter is called, which nothing else may do, and which may be on any thread.
pub unsafe fn from_legacy_dlpack(managed: *mut tl_dlpack) -> Result<Tensor> {
    adopt(get(|out| tl_tensor_from_dlpack(managed, out))?)
}
