//! Adds two tensors, on CUDA if that is usable and on the CPU otherwise.

use std::ptr::null_mut;
use tensorlink_sys::torch::*;

fn main() -> Result<(), Error> {
    let (values, mut result) = ([1f32, 2., 3.], [0f32; 3]);
    let mut device = tl_device::default();
    let [mut made, mut moved, mut sum] = [null_mut(); 3];
    // SAFETY: every pointer is to a live local of the stated size, and each tensor is freed once.
    unsafe {
        check(tl_cuda_if_available(&mut device))?;
        check(tl_tensor_from_data(values.as_ptr().cast(), size_of_val(&values), TL_DTYPE_FLOAT32, &3, 1, &mut made))?;
        check(tl_tensor_to_device(made, device, &mut moved))?;
        check(tl_tensor_add(moved, moved, &mut sum))?;
        check(tl_tensor_copy_data(sum, result.as_mut_ptr().cast(), size_of_val(&result)))?;
        for tensor in [made, moved, sum] {
            tl_tensor_free(tensor);
        }
    }
    println!("{result:?} on the {}", if device.kind == TL_DEVICE_CUDA { "GPU" } else { "CPU" });
    Ok(())
}
