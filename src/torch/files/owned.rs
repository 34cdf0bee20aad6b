//! Owners of the shim's tensors, strings and values, which free them unless they are handed to the caller.

use super::boundary::{Result, check, get};
use crate::torch::*;

/// One reference to a tensor.
pub struct Tensor(*mut tl_tensor);

// SAFETY: libtorch counts references atomically, and any thread may release one.
unsafe impl Send for Tensor {}
// SAFETY: the handle itself is never changed.
unsafe impl Sync for Tensor {}

impl Tensor {
    /// # Safety
    ///
    /// `handle` must be a reference that the caller owns.
    pub unsafe fn adopt(handle: *mut tl_tensor) -> Self {
        Self(handle)
    }

    #[cfg(feature = "aoti")]
    pub fn as_ptr(&self) -> *mut tl_tensor {
        self.0
    }

    /// Fails unless the tensor is dense, and its memory holds its values.
    pub fn layout(&self) -> Result<Layout<'_>> {
        // SAFETY: the tensor lives as long as `self`.
        unsafe { Layout::of(self.0) }
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        // SAFETY: `self` owns this reference.
        unsafe { tl_tensor_free(self.0) }
    }
}

/// Where the elements of a dense tensor are.
pub struct Layout<'a> {
    pub sizes: &'a [i64],
    pub strides: &'a [i64],
    pub raw: tl_private_layout,
}

impl Layout<'_> {
    /// # Safety
    ///
    /// `tensor` must be null, or stay alive and keep its sizes for as long as the result is used.
    pub unsafe fn of(tensor: *const tl_tensor) -> Result<Self> {
        // SAFETY: the caller vouches for the tensor, which owns the two arrays of `dim` numbers.
        unsafe {
            let raw = get(|out| tl_private_tensor_layout(tensor, out))?;
            let numbers = |first: *const i64| tl_span { data: first.cast(), length: raw.dim }.as_slice();
            Ok(Self { sizes: numbers(raw.sizes), strides: numbers(raw.strides), raw })
        }
    }
}

/// A result that is being filled in. After every step it is valid for `tl_value_free`.
pub struct Value(pub tl_value);

impl Value {
    pub fn into_raw(mut self) -> tl_value {
        std::mem::replace(&mut self.0, tl_value::NONE)
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        // SAFETY: `self` owns all that the value points to.
        unsafe { tl_value_free(&mut self.0) }
    }
}

/// Makes `value`, which is `NONE`, a list or a tuple of `NONE`s, and returns its elements.
pub fn new_sequence(value: &mut tl_value, tag: tl_value_tag, length: usize) -> Result<&mut [tl_value]> {
    // SAFETY: a zeroed value is `NONE`.
    unsafe { allocate(value, tag, length) }
}

/// Makes `value`, which is `NONE`, a dict whose keys and values are `NONE`, and returns its entries.
pub fn new_dict(value: &mut tl_value, length: usize) -> Result<&mut [tl_entry]> {
    // SAFETY: a zeroed entry is two `NONE`s.
    unsafe { allocate(value, TL_VALUE_DICT, length) }
}

/// Makes `value`, which is `NONE`, a `STRING` or `BYTES` with a copy of `content`.
pub fn new_bytes(value: &mut tl_value, tag: tl_value_tag, content: &[u8]) -> Result<()> {
    // SAFETY: any byte may be zero.
    unsafe { allocate(value, tag, content.len()) }?.copy_from_slice(content);
    Ok(())
}

/// # Safety
///
/// A `T` whose bytes are all zero must be valid.
unsafe fn allocate<T>(value: &mut tl_value, tag: tl_value_tag, length: usize) -> Result<&mut [T]> {
    // SAFETY: the shim gives the value `length` zeroed elements, which are never at a null address.
    unsafe {
        check(tl_private_value_allocate(value, tag, length, size_of::<T>()))?;
        Ok(std::slice::from_raw_parts_mut(value.payload.span.data.cast_mut().cast(), length))
    }
}

/// Returns a copy of the string that a call gives.
///
/// # Safety
///
/// `call` must follow the rules of [`get`], and give a string that its caller owns.
pub unsafe fn string_from(call: &dyn Fn(*mut *mut tl_string) -> *mut tl_error) -> Result<Vec<u8>> {
    // SAFETY: the string is read while it is alive, and then freed once.
    unsafe {
        let string = get(call)?;
        let bytes =
            tl_span { data: tl_string_data(string).cast(), length: tl_string_length(string) }.as_slice().to_vec();
        tl_string_free(string);
        Ok(bytes)
    }
}

/// Returns PyTorch's name for a device, such as `cuda:1`.
pub fn device_to_string(device: tl_device) -> Result<String> {
    // SAFETY: the call returns a string that its caller owns.
    let name = unsafe { string_from(&|out| tl_device_to_string(device, out)) }?;
    Ok(String::from_utf8_lossy(&name).into_owned())
}
