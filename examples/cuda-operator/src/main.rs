//! Calls the operator `example::scale`, whose kernel is in `scale.cu`, on the last GPU.

use std::ptr::{null, null_mut};
use tensorlink_sys::torch::*;

/// The process ends after one call, so nothing is freed here.
fn main() -> Result<(), Error> {
    require_usable(TL_DEVICE_CUDA)?;
    let (mut values, mut count) = ([1f32, 2., 3.], 0);
    let ([mut on_cpu, mut on_gpu], mut scale, mut result) = ([null_mut(); 2], null_mut(), tl_value::NONE);
    // SAFETY: every pointer is to a live local of the stated size, and the operator gives a tensor.
    unsafe {
        check(tl_cuda_device_count(&mut count))?;
        check(tl_tensor_from_data(values.as_ptr().cast(), 12, TL_DTYPE_FLOAT32, &3, 1, &mut on_cpu))?;
        check(tl_tensor_to_device(on_cpu, tl_device { kind: TL_DEVICE_CUDA, index: count - 1 }, &mut on_gpu))?;
        check(tl_op_find(c"example::scale".as_ptr(), null(), &mut scale))?;
        let arguments = [tl_value::tensor(on_gpu), tl_value::double(10.)];
        check(tl_op_call(scale, arguments.as_ptr(), arguments.len(), &mut result, 1))?;
        check(tl_tensor_copy_data(result.payload.tensor, values.as_mut_ptr().cast(), 12))?;
    }
    println!("{values:?} on cuda:{}", count - 1);
    Ok(())
}
