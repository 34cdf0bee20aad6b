//! Hands tensors between tch and this crate with no copy.
//!
//! tch's pointer points to an `at::Tensor`, whose only field is a `TensorImpl *`. A `tl_tensor *` is that same pointer.

use std::ptr::null_mut;
use tch::Tensor;
use tensorlink_sys::torch::*;

/// Borrows a tch tensor as a handle. The handle is valid while `tensor` lives, and must not be freed.
fn borrow(tensor: &Tensor) -> *const tl_tensor {
    // SAFETY: the pointer is to a live `at::Tensor`.
    unsafe { *tensor.as_ptr().cast() }
}

/// Converts a handle into a tch tensor.
///
/// # Safety
///
/// `handle` must be an owned tensor. This function takes ownership of it.
unsafe fn adopt(mut handle: *mut tl_tensor) -> Tensor {
    // SAFETY: tch reads `handle` as an `at::Tensor` and takes its own reference, so ours can be freed.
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
