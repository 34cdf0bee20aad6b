//! Functions with a backward pass of their own.

use super::bridge::{adopt, done, get, handle, invalid, retain, to_raw};
use crate::convert::slice;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use tch::{Result, TchError, Tensor};
use tensorlink_sys::torch::*;

/// What the forward pass of a [`custom_function`] can tell autograd.
pub struct Forward(*mut tl_function_call);

impl Forward {
    /// Saves a tensor for the backward pass, which fails if the tensor has been changed in between.
    pub fn save(&self, tensor: &Tensor) -> Result<()> {
        // SAFETY: `self` is lent only while the pass runs.
        unsafe { done(tl_function_save(self.0, handle(tensor))) }
    }

    /// Marks an input that the pass changes in place. It must also be an output.
    pub fn mark_dirty(&self, input: &Tensor) -> Result<()> {
        // SAFETY: `self` is lent only while the pass runs.
        unsafe { done(tl_function_mark_dirty(self.0, handle(input))) }
    }

    /// Marks an output that has no gradient.
    pub fn mark_non_differentiable(&self, output: &Tensor) -> Result<()> {
        // SAFETY: `self` is lent only while the pass runs.
        unsafe { done(tl_function_mark_non_differentiable(self.0, handle(output))) }
    }
}

/// What the backward pass of a [`custom_function`] can ask of autograd.
pub struct Backward(*mut tl_function_call);

impl Backward {
    /// Returns a saved tensor, counting in the order of saving.
    pub fn saved(&self, index: usize) -> Result<Tensor> {
        // SAFETY: `self` is lent only while the pass runs, and the call gives a tensor of our own.
        unsafe { adopt(get(|out| tl_function_saved(self.0, index, out))?) }
    }

    /// Returns whether an input's gradient is needed.
    pub fn needs_grad(&self, input: usize) -> Result<bool> {
        // SAFETY: `self` is lent only while the pass runs.
        unsafe { get(|out| tl_function_needs_grad(self.0, input, out)) }
    }
}

/// Computes `forward` now, and has autograd call `backward` for its gradients.
///
/// `backward` gets the gradient of each output, and returns one or `None` for each input. It may run on another
/// thread, so it takes its tensors from [`Backward::saved`]. An error or a panic in either becomes an error of the call
/// that ran it.
pub fn custom_function<const INPUTS: usize, const OUTPUTS: usize, F, B>(
    inputs: [&Tensor; INPUTS],
    forward: F,
    backward: B,
) -> Result<[Tensor; OUTPUTS]>
where
    F: FnOnce(&Forward, [Tensor; INPUTS]) -> Result<[Tensor; OUTPUTS]>,
    B: Fn(&Backward, [Tensor; OUTPUTS]) -> Result<[Option<Tensor>; INPUTS]> + Send + Sync + 'static,
{
    let forward = Cell::new(Some(forward));
    let run_forward = |call, inputs| {
        let forward = forward.take().ok_or_else(|| invalid("the forward pass has run already"))?;
        Ok(forward(&Forward(call), array(inputs)?)?.map(Some).into())
    };
    let run_backward = move |call, gradients| Ok(backward(&Backward(call), array(gradients)?)?.into());
    let run_forward: &Pass<'_> = &run_forward;
    let passes = Box::new(Passes { forward: (&raw const run_forward).cast(), backward: Box::new(run_backward) });
    let function = tl_function {
        forward: Some(call_forward),
        backward: Some(call_backward),
        deleter: Some(release),
        context: Box::into_raw(passes).cast(),
    };

    let (inputs, mut outputs) = (inputs.map(handle), [null_mut(); OUTPUTS]);
    // SAFETY: the shim runs the forward pass only during this call, frees the context once, and gives us the outputs.
    unsafe {
        done(tl_function_apply(function, inputs.as_ptr(), INPUTS, outputs.as_mut_ptr(), OUTPUTS))?;
        array(outputs.into_iter().map(|output| adopt(output)).collect::<Result<_>>()?)
    }
}

type Pass<'a> = dyn Fn(*mut tl_function_call, Vec<Tensor>) -> Result<Vec<Option<Tensor>>> + 'a;

struct Passes {
    /// Points to a `&Pass` on the stack of [`custom_function`].
    forward: *const c_void,
    backward: Box<Pass<'static>>,
}

fn array<const N: usize>(tensors: Vec<Tensor>) -> Result<[Tensor; N]> {
    tensors.try_into().map_err(|all: Vec<_>| invalid(format!("autograd passed {} tensors, not {N}", all.len())))
}

unsafe extern "C" fn call_forward(
    context: *mut c_void,
    call: *mut tl_function_call,
    inputs: *const *mut tl_tensor,
    input_count: usize,
    outputs: *mut *mut tl_tensor,
    _: usize,
) -> *mut tl_error {
    run(*(*context.cast::<Passes>()).forward.cast::<&Pass<'_>>(), call, slice(inputs, input_count), outputs)
}

unsafe extern "C" fn call_backward(
    context: *mut c_void,
    call: *mut tl_function_call,
    gradients: *const *mut tl_tensor,
    gradient_count: usize,
    outputs: *mut *mut tl_tensor,
    _: usize,
) -> *mut tl_error {
    run(&*(*context.cast::<Passes>()).backward, call, slice(gradients, gradient_count), outputs)
}

/// The types of the closures ensure that a pass has as many results as `outputs` has room for.
unsafe fn run(
    pass: &Pass<'_>,
    call: *mut tl_function_call,
    inputs: &[*mut tl_tensor],
    outputs: *mut *mut tl_tensor,
) -> *mut tl_error {
    let body = || {
        let results = pass(call, inputs.iter().map(|input| retain(*input)).collect::<Result<_>>()?)?;
        for (index, result) in results.iter().enumerate() {
            if let Some(result) = result.as_ref().filter(|result| result.defined()) {
                done(tl_tensor_retain(handle(result), outputs.add(index)))?;
            }
        }
        Ok(())
    };
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let outcome =
        outcome.unwrap_or_else(|payload| Err(TchError::Torch(crate::boundary::panicked(payload).to_string())));
    outcome.map_or_else(to_raw, |()| null_mut())
}

unsafe extern "C" fn release(context: *mut c_void) {
    // A panic in a destructor of the closure must not unwind into C++.
    drop(catch_unwind(AssertUnwindSafe(|| drop(Box::from_raw(context.cast::<Passes>())))));
}
