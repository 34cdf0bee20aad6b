//! An owned tensor.

use crate::convert::slice;
use crate::error::{Result, done, get};
use tensorlink_sys::torch::*;

/// It has the layout of an `at::Tensor`, and torch-sys's `C_tensor` points to one.
#[repr(transparent)]
pub struct Tensor(pub *mut tl_tensor);

impl Tensor {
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
        let mut first = std::ptr::null();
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
        done(tl_tensor_set_grad(self.0, std::ptr::null()))
    }
}

impl Drop for Tensor {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` owns this reference.
        unsafe { tl_tensor_free(self.0) }
    }
}
