//! An owned tensor.

use crate::box_cache;
use crate::convert::{Give, Take, allocate};
use crate::error::{Result, done, get};
use std::ptr;
use tensorlink_sys::torch::*;
use torch_sys::C_tensor;

/// It has the layout of an `at::Tensor`, and torch-sys's `C_tensor` points to one.
#[repr(transparent)]
pub struct Tensor(pub *mut tl_tensor);

impl Tensor {
    /// The box comes from `malloc`, as that of C++'s `new` does, so that either language can free what the other made.
    #[inline(always)]
    pub unsafe fn into_box(self) -> Result<*mut C_tensor> {
        let place = box_cache::take().map_or_else(|| allocate::<Self>(1), |place| Ok(place.cast()))?;
        place.write(self);
        Ok(place.cast())
    }

    #[inline(always)]
    pub unsafe fn free_box(place: *mut Self) {
        let tensor = place.read();
        box_cache::give(place.cast());
        drop(tensor);
    }

    /// Takes ownership of a result whose type in the schema is a tensor. It is None if that tensor is undefined.
    #[inline]
    pub unsafe fn from_result(result: tl_value) -> Result<Self> {
        Self::adopt(if result.tag == TL_VALUE_TENSOR { result.payload.tensor } else { ptr::null_mut() })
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

    #[cfg(any(feature = "images", not(feature = "link")))]
    #[inline]
    pub unsafe fn sizes(&self) -> Result<&[i64]> {
        let mut first = ptr::null();
        let count = get(|out| tl_tensor_sizes(self.0, &mut first, out))?;
        Ok(crate::convert::slice(first, count))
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

impl Take<*mut C_tensor> for &Tensor {
    #[inline]
    unsafe fn take(raw: *mut C_tensor) -> Self {
        &*raw.cast()
    }
}

impl Give<*mut C_tensor> for Tensor {
    #[inline(always)]
    unsafe fn give(self) -> Result<*mut C_tensor> {
        self.into_box()
    }
}

impl Drop for Tensor {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` owns this reference.
        unsafe { tl_tensor_free(self.0) }
    }
}
