//! Hands tensors between tch and this crate with no copy.
//!
//! tch's pointer is to an `at::Tensor`, whose one field is the `TensorImpl *` that a `tl_tensor *` is.

use std::ptr::null_mut;
use tch::Tensor;
use tensorlink_sys::torch::*;

/// The same tensor as a handle, for as long as `tensor` lives. It must not be freed.
fn borrow(tensor: &Tensor) -> *const tl_tensor {
    // SAFETY: the pointer is to a live `at::Tensor`.
    unsafe { *tensor.as_ptr().cast() }
}

/// The same tensor for tch.
///
/// # Safety
///
/// `handle` is an owned tensor, which this takes over.
unsafe fn adopt(mut handle: *mut tl_tensor) -> Tensor {
    // SAFETY: tch reads an `at::Tensor` there and takes a reference of its own, so ours can go.
    unsafe {
        let tensor = Tensor::clone_from_ptr((&raw mut handle).cast());
        tl_tensor_free(handle);
        tensor
    }
}

fn main() -> Result<(), Error> {
    let x = Tensor::from_slice(&[1f32, 2., 3.]).set_requires_grad(true);
    let (mut sum, mut same) = (null_mut(), null_mut());
    // SAFETY: `x` outlives the calls, and each result is adopted once.
    let (sum, same) = unsafe {
        check(tl_tensor_add(borrow(&x), borrow(&x), &mut sum))?;
        check(tl_tensor_to_device(borrow(&x), tl_device { kind: TL_DEVICE_CPU, index: -1 }, &mut same))?;
        (adopt(sum), adopt(same))
    };
    sum.sum(None).backward();
    println!("same memory: {}", same.data_ptr() == x.data_ptr());
    println!("gradient through both: {:?}", x.grad());
    Ok(())
}
