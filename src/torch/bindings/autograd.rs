// Generated from csrc/include by ci/bindings. Do not edit.

pub const TL_GRAD_RETAIN_GRAPH: i32 = 1;
pub const TL_GRAD_CREATE_GRAPH: i32 = 2;
pub const TL_GRAD_ALLOW_UNUSED: i32 = 4;
/// `TL_GRAD_` flags, joined with `|`.
pub type tl_grad_flags = i32;
/// One run of a custom function's callback. It lasts until the callback returns.
#[repr(C)]
#[derive(Debug)]
pub struct tl_function_call {
    _unused: [u8; 0],
}
/** A step of a custom function. It borrows `inputs`, and stores references of its own in `outputs`, which start as
 null. These are taken over, also if it fails. It returns null, or an error that is taken over too. It must not
 unwind.*/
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
/// A function with a gradient of its own.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_function {
    /// Computes every output. No gradient is recorded within.
    pub forward: tl_function_step,
    /// Gets a gradient for each output, and gives one, or null, for each input. It may run on another thread.
    pub backward: tl_function_step,
    /// Gets `context`, on any thread, when the graph no longer needs it. It may be null.
    pub deleter: ::core::option::Option<
        unsafe extern "C" fn(context: *mut ::core::ffi::c_void),
    >,
    /// For the three callbacks.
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
    /// Whether gradients are recorded for the tensor.
    pub fn tl_tensor_requires_grad(
        tensor: *const tl_tensor,
        out: *mut bool,
    ) -> *mut tl_error;
    /// Turns that on or off for a tensor that no recorded operator made.
    pub fn tl_tensor_set_requires_grad(
        tensor: *mut tl_tensor,
        requires_grad: bool,
    ) -> *mut tl_error;
    /// The gradient that it has gathered, which the caller owns; null if there is none.
    pub fn tl_tensor_grad(
        tensor: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Replaces its gradient with one of the same sizes, dtype and device; null clears it.
    pub fn tl_tensor_set_grad(
        tensor: *mut tl_tensor,
        grad: *const tl_tensor,
    ) -> *mut tl_error;
    /** Adds the gradients of `count` outputs to those of the leaves. `gradients` has one for each output;
 for outputs of one element, it or its entries may be null.*/
    pub fn tl_autograd_backward(
        outputs: *const *mut tl_tensor,
        gradients: *const *mut tl_tensor,
        count: usize,
        flags: tl_grad_flags,
    ) -> *mut tl_error;
    /** The same, but writes the gradient for each of `inputs` to `out`, and changes no tensor. The caller owns them.
 With `TL_GRAD_ALLOW_UNUSED`, an input that the outputs do not depend on gets null.*/
    pub fn tl_autograd_grad(
        outputs: *const *mut tl_tensor,
        gradients: *const *mut tl_tensor,
        count: usize,
        inputs: *const *mut tl_tensor,
        input_count: usize,
        flags: tl_grad_flags,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Runs a custom function, and records it. The deleter is called exactly once, also if this fails.
 The caller owns the outputs.*/
    pub fn tl_function_apply(
        function: tl_function,
        inputs: *const *mut tl_tensor,
        input_count: usize,
        outputs: *mut *mut tl_tensor,
        output_count: usize,
    ) -> *mut tl_error;
    /// In `forward`: keeps a tensor for `backward`.
    pub fn tl_function_save(
        call: *mut tl_function_call,
        tensor: *const tl_tensor,
    ) -> *mut tl_error;
    /// In `forward`: says that an input was changed in place. It must also be an output.
    pub fn tl_function_mark_dirty(
        call: *mut tl_function_call,
        input: *const tl_tensor,
    ) -> *mut tl_error;
    /// In `forward`: says that an output has no gradient.
    pub fn tl_function_mark_non_differentiable(
        call: *mut tl_function_call,
        output: *const tl_tensor,
    ) -> *mut tl_error;
    /// In `backward`: a kept tensor, by the order of saving. The caller owns it.
    pub fn tl_function_saved(
        call: *const tl_function_call,
        index: usize,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// In `backward`: whether an input's gradient is wanted.
    pub fn tl_function_needs_grad(
        call: *const tl_function_call,
        input: usize,
        out: *mut bool,
    ) -> *mut tl_error;
    /// An error for a callback to return, with a copy of `message`. It is never null.
    pub fn tl_error_new(
        kind: tl_error_code,
        message: *const ::core::ffi::c_char,
    ) -> *mut tl_error;
}
