//! An owned tensor.

use crate::convert::{allocate, slice};
use crate::error::{Result, done, get};
use std::cell::Cell;
use std::ptr;
use tensorlink_sys::torch::*;
use torch_sys::C_tensor;

/// It has the layout of an `at::Tensor`, and torch-sys's `C_tensor` points to one.
#[repr(transparent)]
pub struct Tensor(pub *mut tl_tensor);

/// An empty box, or null. Most tensors are freed just before the next is made, and reusing the box saves a hundred instructions.
struct Spare(Cell<*mut Tensor>);

thread_local!(static SPARE: Spare = const { Spare(Cell::new(ptr::null_mut())) });

impl Drop for Spare {
    fn drop(&mut self) {
        // SAFETY: the box came from `malloc`, and nothing else points to it.
        unsafe { libc::free(self.0.get().cast()) }
    }
}

impl Tensor {
    /// The box comes from `malloc`, as that of C++'s `new` does, so that either language can free what the other made.
    #[inline(always)]
    pub unsafe fn into_box(self) -> Result<*mut C_tensor> {
        let spare = SPARE.try_with(|spare| spare.0.take()).unwrap_or_default();
        let place = if spare.is_null() { allocate(1)? } else { spare };
        place.write(self);
        Ok(place.cast())
    }

    #[inline(always)]
    pub unsafe fn free_box(place: *mut Self) {
        place.drop_in_place();
        let unneeded = SPARE.try_with(|spare| spare.0.replace(place)).unwrap_or(place);
        if !unneeded.is_null() {
            libc::free(unneeded.cast());
        }
    }

    /// Takes ownership of what a `tl_` function returned. Null becomes the undefined tensor, which is what tch expects.
    #[inline]
    pub unsafe fn adopt(handle: *mut tl_tensor) -> Result<Self> {
        Ok(Self(if handle.is_null() { get(|out| tl_tensor_undefined(out))? } else { handle }))
    }

    /// Returns the tensor that a `tl_` function writes to its out-parameter.
    #[inline]
    pub unsafe fn from_call(call: impl FnOnce(*mut *mut tl_tensor) -> *mut tl_error) -> Result<Self> {
        Self::adopt(get(call)?)
    }

    /// Returns a new reference to a borrowed handle, which may be null.
    pub unsafe fn retain(handle: *mut tl_tensor) -> Result<Self> {
        if handle.is_null() { Self::adopt(handle) } else { Self::from_call(|out| tl_tensor_retain(handle, out)) }
    }

    /// Creates a CPU tensor from a copy of `bytes`.
    #[cfg(feature = "images")]
    pub unsafe fn from_bytes(bytes: &[u8], dtype: tl_dtype, sizes: &[i64]) -> Result<Self> {
        let data = bytes.as_ptr().cast();
        Self::from_call(|out| tl_tensor_from_data(data, bytes.len(), dtype, sizes.as_ptr(), sizes.len(), out))
    }

    /// Returns the tensor as an argument, which borrows it.
    #[inline]
    pub fn value(&self) -> tl_value {
        tl_value::tensor(self.0)
    }

    #[inline]
    pub unsafe fn sizes(&self) -> Result<&[i64]> {
        let mut first = ptr::null();
        let count = get(|out| tl_tensor_sizes(self.0, &mut first, out))?;
        Ok(slice(first, count))
    }

    pub unsafe fn dtype(&self) -> Result<tl_dtype> {
        get(|out| tl_tensor_dtype(self.0, out))
    }

    pub unsafe fn layout(&self) -> Result<tl_layout> {
        get(|out| tl_tensor_layout(self.0, out))
    }

    /// Returns the accumulated gradient, if there is one.
    pub unsafe fn grad(&self) -> Result<Option<Self>> {
        let grad = get(|out| tl_tensor_grad(self.0, out))?;
        Ok((!grad.is_null()).then(|| Self(grad)))
    }

    pub unsafe fn clear_grad(&self) -> Result {
        done(tl_tensor_set_grad(self.0, ptr::null()))
    }
}

impl Drop for Tensor {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` owns this reference.
        unsafe { tl_tensor_free(self.0) }
    }
}
