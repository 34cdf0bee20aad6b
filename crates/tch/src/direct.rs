//! The calls that programs make most often. The shim has private entries for them, which check nothing twice.
//!
//! A libtorch that is loaded at run time offers only the public API, and `indirect.rs` then takes this file's place.

use crate::boundary::guarded;
use crate::error::{Result, done};
use crate::tensor::Tensor;
use std::ffi::{c_char, c_void};
use std::ptr;
use tensorlink_sys::torch::*;

type Refuse = unsafe extern "C" fn(*mut tl_error);

unsafe extern "C" {
    /// Naming each entry, where `tl_op_find` would search them all, lets the linker drop those that a program never calls.
    #[link_name = "tensorlink_op_with_entry"]
    pub fn look_up(
        name: *const c_char,
        overload: *const c_char,
        entry: *const c_void,
        out: *mut *mut tl_op,
    ) -> *mut tl_error;
    fn tensorlink_op_call_for_tensor(
        op: *const tl_op,
        arguments: *const tl_value,
        count: usize,
        error: *mut *mut tl_error,
    ) -> *mut tl_tensor;
    fn tensorlink_dim(tensor: *const tl_tensor, refuse: Refuse) -> usize;
    fn tensorlink_copy_sizes(tensor: *const tl_tensor, out: *mut i64, refuse: Refuse);
}

/// Makes an error the thread's last one.
unsafe extern "C" fn refuse(error: *mut tl_error) {
    guarded(|| done(error))
}

/// Calls an operator that returns one tensor.
#[inline(always)]
pub unsafe fn call(op: *const tl_op, arguments: &[tl_value]) -> Result<Tensor> {
    let mut error = ptr::null_mut();
    let handle = tensorlink_op_call_for_tensor(op, arguments.as_ptr(), arguments.len(), &mut error);
    if handle.is_null() { done(error).and_then(|()| Tensor::adopt(handle)) } else { Ok(Tensor(handle)) }
}

#[inline(always)]
pub unsafe fn dim(tensor: &Tensor) -> Result<usize> {
    Ok(tensorlink_dim(tensor.0, refuse))
}

#[inline(always)]
pub unsafe fn copy_sizes(tensor: &Tensor, out: *mut i64) -> Result {
    tensorlink_copy_sizes(tensor.0, out, refuse);
    Ok(())
}
