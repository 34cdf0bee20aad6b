//! The few operations on tensors that a package needs.

use crate::torch::files::boundary::{Failure, Result, check, get};
use crate::torch::files::owned::{Tensor, device_to_string};
use crate::torch::*;
use std::any::Any;
use std::ffi::c_void;

pub const CPU: tl_device = tl_device { kind: TL_DEVICE_CPU, index: -1 };

/// # Safety
///
/// The tensor must be null or live.
pub unsafe fn retain(tensor: *const tl_tensor) -> Result<Tensor> {
    // SAFETY: the caller vouches for the tensor, and the call returns a reference of our own.
    unsafe { get(|out| tl_tensor_retain(tensor, out)).map(|handle| Tensor::adopt(handle)) }
}

/// Returns whether a tensor on `found` is on `wanted`. The index of the CPU does not matter.
pub fn is_on(found: tl_device, wanted: tl_device) -> bool {
    found.kind == wanted.kind && (found.index == wanted.index || wanted.index < 0)
}

/// Names a device in a message, even one that libtorch does not know.
pub fn device_name(device: tl_device) -> String {
    device_to_string(device).unwrap_or_else(|_| format!("of type {}", device.kind))
}

impl Tensor {
    pub fn retained(&self) -> Result<Self> {
        // SAFETY: the tensor lives as long as `self`.
        unsafe { retain(self.as_ptr()) }
    }

    /// Returns the dtype and the sizes of a tensor of any layout.
    pub fn shape(&self) -> Result<(tl_dtype, &[i64])> {
        let mut sizes = std::ptr::null();
        // SAFETY: the tensor, which owns its sizes, lives as long as `self`.
        unsafe {
            let length = get(|dim| tl_tensor_sizes(self.as_ptr(), &mut sizes, dim))?;
            Ok((get(|out| tl_tensor_dtype(self.as_ptr(), out))?, tl_span { data: sizes.cast(), length }.as_slice()))
        }
    }

    /// Returns a copy with these strides on a device.
    pub fn restrided(&self, strides: &[i64], device: tl_device) -> Result<Self> {
        if self.shape()?.1.len() != strides.len() {
            return Err(Failure::new(TL_ERROR_VALUE, "a tensor has changed its rank"));
        }
        // SAFETY: there is a stride for each dimension, and the call returns a reference of our own.
        unsafe {
            get(|out| tl_private_tensor_restride(self.as_ptr(), strides.as_ptr(), device, out))
                .map(|copy| Self::adopt(copy))
        }
    }

    pub fn assign(&self, source: &Self) -> Result<()> {
        // SAFETY: both tensors are live.
        unsafe { check(tl_private_tensor_assign(self.as_ptr(), source.as_ptr())) }
    }

    /// Returns a tensor over the same memory, which keeps this one and `owner` alive, and cannot be resized.
    pub fn alias(&self, owner: Box<dyn Any + Send>) -> Result<Self> {
        type Owners = (Tensor, Box<dyn Any + Send>);
        unsafe extern "C" fn release(context: *mut c_void) {
            // SAFETY: the context is the box below, and the shim calls this once.
            drop(unsafe { Box::from_raw(context.cast::<Owners>()) });
        }

        let context = Box::into_raw(Box::<Owners>::new((self.retained()?, owner)));
        // SAFETY: the context keeps the memory alive, and the call returns a reference of our own.
        unsafe {
            get(|out| tl_private_tensor_alias(self.as_ptr(), Some(release), context.cast(), out))
                .map(|alias| Self::adopt(alias))
        }
    }
}
