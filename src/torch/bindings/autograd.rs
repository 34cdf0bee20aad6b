// Generated from csrc by ci/bindings. Do not edit.

pub const TL_GRAD_RETAIN_GRAPH: i32 = 1;
pub const TL_GRAD_CREATE_GRAPH: i32 = 2;
pub const TL_GRAD_ALLOW_UNUSED: i32 = 4;
/// `TL_GRAD_` flags, joined with `|`.
pub type tl_grad_flags = i32;
/// A handle to one call of a custom function's callback. It is valid until the callback returns.
#[repr(C)]
#[derive(Debug)]
pub struct tl_function_call {
    _unused: [u8; 0],
}
/** The forward or backward callback of a custom function. It borrows `inputs`, and stores owned references in
 `outputs`, which start as null. It returns null on success, or an error. The library takes ownership of the error,
 and of the outputs even after a failure. The callback must not unwind.*/
pub type tl_function_step = ::core::option::Option<
    unsafe extern "C" fn(
        context: *mut ::core::ffi::c_void,
        call: *mut tl_function_call,
        inputs: *const *mut tl_tensor,
        input_count: usize,
        outputs: *mut *mut tl_tensor,
        output_count: usize,
    ) -> *mut tl_error,
>;
/// A custom autograd function, whose gradient the caller defines.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_function {
    /// Computes every output. Autograd records nothing while this callback runs.
    pub forward: tl_function_step,
    /// Receives a gradient for each output, and stores a gradient or null for each input. It may run on another thread.
    pub backward: tl_function_step,
    /// Called with `context`, on any thread, when the graph no longer needs the function. It may be null.
    pub deleter: ::core::option::Option<
        unsafe extern "C" fn(context: *mut ::core::ffi::c_void),
    >,
    /// The pointer that is passed to `forward`, `backward` and `deleter`.
    pub context: *mut ::core::ffi::c_void,
}
impl Default for tl_function {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
functions! {
    /// Returns whether autograd records gradients for the tensor.
    pub fn tl_tensor_requires_grad(
        tensor: *const tl_tensor,
        out: *mut bool,
    ) -> *mut tl_error;
    /// Sets whether autograd records gradients for a leaf tensor, which is one that no recorded operator produced.
    pub fn tl_tensor_set_requires_grad(
        tensor: *mut tl_tensor,
        requires_grad: bool,
    ) -> *mut tl_error;
    /// Returns the tensor's accumulated gradient, which the caller owns, or null if there is none.
    pub fn tl_tensor_grad(
        tensor: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Sets the tensor's gradient; null clears it. Fails with `TL_ERROR_VALUE` if the sizes, dtype or device differ.
    pub fn tl_tensor_set_grad(
        tensor: *mut tl_tensor,
        grad: *const tl_tensor,
    ) -> *mut tl_error;
    /** Computes the gradients of `count` outputs, and accumulates them in the leaf tensors. `gradients` has one entry for
 each output. The entry for an output of one element may be null, and a null array means that every entry is null.*/
    pub fn tl_autograd_backward(
        outputs: *const *mut tl_tensor,
        gradients: *const *mut tl_tensor,
        count: usize,
        flags: tl_grad_flags,
    ) -> *mut tl_error;
    /** Works like `tl_autograd_backward`, but changes no tensor, and writes the gradient of each of `inputs` to `out`. The
 caller owns these. With `TL_GRAD_ALLOW_UNUSED`, an input that the outputs do not depend on gets null.*/
    pub fn tl_autograd_grad(
        outputs: *const *mut tl_tensor,
        gradients: *const *mut tl_tensor,
        count: usize,
        inputs: *const *mut tl_tensor,
        input_count: usize,
        flags: tl_grad_flags,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Runs a custom function, and records it in the autograd graph. The deleter is called exactly once, even if this call
 fails. The caller owns the outputs. Fails with the callback's own error kind if `forward` fails.*/
    pub fn tl_function_apply(
        function: tl_function,
        inputs: *const *mut tl_tensor,
        input_count: usize,
        outputs: *mut *mut tl_tensor,
        output_count: usize,
    ) -> *mut tl_error;
    /// Saves a tensor for `backward`. Fails with `TL_ERROR_VALUE` unless it is called from `forward`.
    pub fn tl_function_save(
        call: *mut tl_function_call,
        tensor: *const tl_tensor,
    ) -> *mut tl_error;
    /// Marks an input as changed in place; it must also be an output. Fails with `TL_ERROR_VALUE` outside `forward`.
    pub fn tl_function_mark_dirty(
        call: *mut tl_function_call,
        input: *const tl_tensor,
    ) -> *mut tl_error;
    /// Marks an output as having no gradient. Fails with `TL_ERROR_VALUE` unless it is called from `forward`.
    pub fn tl_function_mark_non_differentiable(
        call: *mut tl_function_call,
        output: *const tl_tensor,
    ) -> *mut tl_error;
    /** Returns a tensor that `forward` saved, counting in the order of saving. The caller owns it. Fails with
 `TL_ERROR_VALUE` outside `backward`, and with `TL_ERROR_INDEX` if `index` is out of range.*/
    pub fn tl_function_saved(
        call: *const tl_function_call,
        index: usize,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Returns whether an input's gradient is needed. Fails with `TL_ERROR_VALUE` unless it is called from `backward`.
    pub fn tl_function_needs_grad(
        call: *const tl_function_call,
        input: usize,
        out: *mut bool,
    ) -> *mut tl_error;
}
