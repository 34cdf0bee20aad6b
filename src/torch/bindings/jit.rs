// Generated from csrc by ci/bindings. Do not edit.

pub const TL_SCRIPT_OPTIMIZE: i32 = 1;
pub const TL_SCRIPT_PROFILE: i32 = 2;
pub const TL_SCRIPT_FUSER: i32 = 3;
pub const TL_SCRIPT_NVFUSER: i32 = 4;
/// A TorchScript module. Threads may share it as long as none of them changes it. Free it with `tl_module_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_module {
    _unused: [u8; 0],
}
/** A switch of TorchScript's executor: one of the `TL_SCRIPT_` constants. `TL_SCRIPT_OPTIMIZE` holds for the calling
 thread, and the others for the whole process.*/
pub type tl_script_flag = i32;
functions! {
    /// Creates an empty module in training mode, whose class has a name such as `Net` or `models.Net`. The caller owns it.
    pub fn tl_module_new(
        name: *const ::core::ffi::c_char,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /** Adds a parameter or a buffer to the module. It shares the tensor's memory. Fails with `TL_ERROR_VALUE` if the
 name is empty, or has a quote, a backslash or a control character.*/
    pub fn tl_module_add_tensor(
        module: *mut tl_module,
        name: *const ::core::ffi::c_char,
        tensor: *const tl_tensor,
        is_buffer: bool,
    ) -> *mut tl_error;
    /// Compiles TorchScript, such as `def forward(self, x): return x + 1`, into methods. Bad source is `TL_ERROR_VALUE`.
    pub fn tl_module_define(
        module: *mut tl_module,
        source: *const ::core::ffi::c_char,
    ) -> *mut tl_error;
    /// Returns the names of the module's methods, as a list of strings that the caller owns.
    pub fn tl_module_methods(
        module: *const tl_module,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Returns a method's schema without `self`, which the caller owns. An unknown method is `TL_ERROR_NOT_FOUND`.
    pub fn tl_module_schema(
        module: *const tl_module,
        method: *const ::core::ffi::c_char,
        out: *mut *mut tl_schema,
    ) -> *mut tl_error;
    /** Calls a method, such as `forward`. Arguments are passed and checked as in `tl_op_call`. The caller owns the result.
 Fails with `TL_ERROR_NOT_FOUND` if the module has no such method.*/
    pub fn tl_module_call(
        module: *const tl_module,
        method: *const ::core::ffi::c_char,
        arguments: *const tl_value,
        count: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /** Returns the parameters of the module and its submodules, as a dict from dotted name to tensor. The caller owns the
 dict. The tensors are not copies, so writing to them changes the module.*/
    pub fn tl_module_parameters(
        module: *const tl_module,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Returns the module's buffers, as a dict that the caller owns, in the form that `tl_module_parameters` uses.
    pub fn tl_module_buffers(
        module: *const tl_module,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /** Returns the dotted names of the attributes of the module and its submodules, as a list of strings that the caller
 owns. Parameters and buffers are among them, and submodules and constants are not.*/
    pub fn tl_module_attribute_names(
        module: *const tl_module,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /** Returns an attribute or a constant by its dotted name, such as `encoder.size`. The caller owns it. An unknown name
 is `TL_ERROR_NOT_FOUND`.*/
    pub fn tl_module_attribute(
        module: *const tl_module,
        name: *const ::core::ffi::c_char,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /** Replaces an attribute, by its dotted name. Fails with `TL_ERROR_NOT_FOUND` for an unknown name or a constant, and
 with `TL_ERROR_TYPE` unless the value has the attribute's type.*/
    pub fn tl_module_set_attribute(
        module: *mut tl_module,
        name: *const ::core::ffi::c_char,
        value: *const tl_value,
    ) -> *mut tl_error;
    /// Returns whether the module is in training mode.
    pub fn tl_module_is_training(
        module: *const tl_module,
        out: *mut bool,
    ) -> *mut tl_error;
    /// Acts as Python's `train()` for true and `eval()` for false. Training a frozen module fails with `TL_ERROR_VALUE`.
    pub fn tl_module_set_training(
        module: *mut tl_module,
        training: bool,
    ) -> *mut tl_error;
    /// Moves the module's parameters and buffers to a device.
    pub fn tl_module_to_device(
        module: *mut tl_module,
        device: tl_device,
    ) -> *mut tl_error;
    /// Moves each of the module's parameters and buffers to a device, and converts it to a dtype even if it holds integers.
    pub fn tl_module_convert(
        module: *mut tl_module,
        device: tl_device,
        dtype: tl_dtype,
    ) -> *mut tl_error;
    /// Returns the bytes that `tl_module_save` would write. The caller owns the string.
    pub fn tl_module_to_bytes(
        module: *const tl_module,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Frees a module.
    pub fn tl_module_free(module: *mut tl_module);
    /** Creates an instance of a TorchScript class that the module's file defines, such as `__torch__.model.Input`, and
 passes the arguments to its `__init__`. The caller owns the result. An unknown class is `TL_ERROR_NOT_FOUND`.*/
    pub fn tl_object_new(
        module: *const tl_module,
        name: *const ::core::ffi::c_char,
        arguments: *const tl_value,
        count: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Calls a method of an instance of a TorchScript class, as `tl_module_call` does for a module.
    pub fn tl_object_call(
        object: *const tl_object,
        method: *const ::core::ffi::c_char,
        arguments: *const tl_value,
        count: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Returns an attribute of such an instance, which the caller owns. An unknown name is `TL_ERROR_NOT_FOUND`.
    pub fn tl_object_attribute(
        object: *const tl_object,
        name: *const ::core::ffi::c_char,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /** Starts to record the operators that the calling thread calls, for a new method of the module that takes `inputs`.
 Any other tensor that they read becomes a constant. Fails with `TL_ERROR_VALUE` if the thread is already tracing.*/
    pub fn tl_trace_begin(
        module: *const tl_module,
        inputs: *const *mut tl_tensor,
        count: usize,
    ) -> *mut tl_error;
    /** Adds the recorded operators to the same module, as a method that returns one output, or a tuple of several. The
 recording ends even if this call fails.*/
    pub fn tl_trace_end(
        module: *mut tl_module,
        method: *const ::core::ffi::c_char,
        outputs: *const *mut tl_tensor,
        count: usize,
    ) -> *mut tl_error;
    /// Returns whether a switch is on.
    pub fn tl_script_flag_get(flag: tl_script_flag, out: *mut bool) -> *mut tl_error;
    /// Turns a switch on or off. Turning `TL_SCRIPT_NVFUSER` on is `TL_ERROR_UNSUPPORTED` from libtorch 2.2 on.
    pub fn tl_script_flag_set(flag: tl_script_flag, enabled: bool) -> *mut tl_error;
}
