//! Takes the place of `direct.rs` when libtorch is loaded at run time.

use crate::error::{Result, get};
use crate::tensor::Tensor;
use std::ffi::{c_char, c_void};
use tensorlink_sys::torch::*;

pub unsafe fn look_up(
    name: *const c_char,
    overload: *const c_char,
    _: *const c_void,
    out: *mut *mut tl_op,
) -> *mut tl_error {
    tl_op_find(name, overload, out)
}

#[inline(always)]
pub unsafe fn call(op: *const tl_op, arguments: &[tl_value]) -> Result<Tensor> {
    Tensor::from_result(get(|out| tl_op_call(op, arguments.as_ptr(), arguments.len(), out, 1))?)
}

pub unsafe fn dim(tensor: &Tensor) -> Result<usize> {
    get(|out| tl_tensor_dim(tensor.0, out))
}

pub unsafe fn copy_sizes(tensor: &Tensor, out: *mut i64) -> Result {
    tensor.sizes().map(|sizes| out.copy_from_nonoverlapping(sizes.as_ptr(), sizes.len()))
}
