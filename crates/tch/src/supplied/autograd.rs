//! Gradients, and the modes that training uses.

use crate::arguments::handles;
use crate::convert::fill;
use crate::error::{Result, done, get};
use crate::operator::operator;
use crate::tensor::Tensor;
use std::ffi::c_int;
use std::ptr;
use tensorlink_sys::torch::*;
use torch_sys::C_tensor;

pub unsafe fn at_requires_grad(tensor: &Tensor) -> Result<bool> {
    get(|out| tl_tensor_requires_grad(tensor.0, out))
}

pub unsafe fn atg_set_requires_grad(out: *mut *mut C_tensor, tensor: &Tensor, requires_grad: bool) -> Result {
    // For the result of a recorded operator, tch's call has no effect, where Python's is an error.
    if requires_grad || operator!("is_leaf").value(&[tensor.value()])?.payload.boolean {
        done(tl_tensor_set_requires_grad(tensor.0, requires_grad))?;
    }
    fill(out, 1, vec![Tensor::retain(tensor.0)?])
}

pub unsafe fn atg_grad(out: *mut *mut C_tensor, tensor: &Tensor) -> Result {
    fill(out, 1, vec![Tensor::from_call(|grad| tl_tensor_grad(tensor.0, grad))?])
}

fn flags(keeps_graph: bool, creates_graph: bool) -> tl_grad_flags {
    (TL_GRAD_RETAIN_GRAPH * i32::from(keeps_graph)) | (TL_GRAD_CREATE_GRAPH * i32::from(creates_graph))
}

pub unsafe fn at_backward(tensor: &Tensor, keeps_graph: bool, creates_graph: bool) -> Result {
    done(tl_autograd_backward(&tensor.0, ptr::null(), 1, flags(keeps_graph, creates_graph)))
}

/// Returns, for each input, the gradient of the sum of all the outputs' elements.
pub unsafe fn at_run_backward(
    outputs: *const *mut C_tensor,
    output_count: c_int,
    inputs: *const *mut C_tensor,
    input_count: c_int,
    out: *mut *mut C_tensor,
    keeps_graph: bool,
    creates_graph: bool,
) -> Result {
    let (outputs, inputs) = (handles(outputs, output_count), handles(inputs, input_count));
    for input in &inputs {
        if !get(|out| tl_tensor_requires_grad(*input, out))? {
            // tch's own tests expect these very words.
            return Err("one of the input tensor does not use set_requires_grad".into());
        }
    }
    let ones = outputs.iter().map(|output| operator!("ones_like").call(&[tl_value::tensor(*output)]));
    let (ones, mut grads) = (ones.collect::<Result<Vec<_>>>()?, vec![ptr::null_mut(); inputs.len()]);
    done(tl_autograd_grad(
        outputs.as_ptr(),
        ones.as_ptr().cast(),
        outputs.len(),
        inputs.as_ptr(),
        inputs.len(),
        flags(keeps_graph, creates_graph) | TL_GRAD_ALLOW_UNUSED,
        grads.as_mut_ptr(),
    ))?;
    fill(out, input_count, grads.into_iter().map(|grad| Tensor::adopt(grad)).collect::<Result<_>>()?)
}

/// Returns the earlier setting.
pub unsafe fn at_grad_set_enabled(enabled: bool) -> Result<bool> {
    let earlier = get(|out| tl_mode_is_grad(out))?;
    done(tl_mode_set_grad(enabled)).map(|()| earlier)
}

/// In tch, autocast is always that of CUDA.
pub unsafe fn at_autocast_is_enabled() -> Result<bool> {
    get(|out| tl_mode_is_autocast(TL_DEVICE_CUDA, out))
}

/// Returns the earlier setting.
pub unsafe fn at_autocast_set_enabled(enabled: bool) -> Result<bool> {
    let earlier = at_autocast_is_enabled()?;
    done(tl_mode_set_autocast(TL_DEVICE_CUDA, enabled)).map(|()| earlier)
}

pub unsafe fn at_autocast_increment_nesting() -> Result<c_int> {
    get(|out| tl_autocast_nest(true, out))
}

pub unsafe fn at_autocast_decrement_nesting() -> Result<c_int> {
    get(|out| tl_autocast_nest(false, out))
}

pub unsafe fn at_autocast_clear_cache() -> Result {
    done(tl_autocast_clear_cache())
}

#[allow(non_snake_case)]
pub unsafe fn at__amp_non_finite_check_and_unscale(tensor: &Tensor, found: &Tensor, scale: &Tensor) -> Result {
    let tensors = [tensor.0];
    let arguments = [tl_value::tensor_list(&tensors), found.value(), scale.value()];
    operator!("_amp_foreach_non_finite_check_and_unscale_").run(&arguments)
}
