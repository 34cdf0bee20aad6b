// Generated from csrc/include by ci/bindings. Do not edit.

/// A TorchScript module. Threads may share it while none changes it. Free it with `tl_module_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_module {
    _unused: [u8; 0],
}
functions! {
    /// Loads a file of `torch.jit.save` onto a device. **This runs code from the file.** The caller owns the module.
    pub fn tl_module_load(
        path: *const ::core::ffi::c_char,
        device: tl_device,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /// The same from `length` bytes, which are not needed afterwards.
    pub fn tl_module_from_bytes(
        data: *const ::core::ffi::c_void,
        length: usize,
        device: tl_device,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /// An empty module in training mode, whose class has this name. The caller owns it.
    pub fn tl_module_new(
        name: *const ::core::ffi::c_char,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /// Gives the module a parameter or a buffer, which shares the tensor's memory.
    pub fn tl_module_add_tensor(
        module: *mut tl_module,
        name: *const ::core::ffi::c_char,
        tensor: *const tl_tensor,
        is_buffer: bool,
    ) -> *mut tl_error;
    /// Compiles TorchScript source, such as `def forward(self, x): return x + 1`, into methods.
    pub fn tl_module_define(
        module: *mut tl_module,
        source: *const ::core::ffi::c_char,
    ) -> *mut tl_error;
    /// The names of its methods, as a list of strings that the caller owns.
    pub fn tl_module_methods(
        module: *const tl_module,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// A method's schema, without `self`. The caller owns it.
    pub fn tl_module_schema(
        module: *const tl_module,
        method: *const ::core::ffi::c_char,
        out: *mut *mut tl_schema,
    ) -> *mut tl_error;
    /// Calls a method, such as `forward`, with arguments as for `tl_op_call`. The caller owns the result.
    pub fn tl_module_call(
        module: *const tl_module,
        method: *const ::core::ffi::c_char,
        arguments: *const tl_value,
        count: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /** A dict from dotted names to the parameters of the module and those within it. The caller owns the dict;
 its tensors are the module's own, so writing to them changes the module.*/
    pub fn tl_module_parameters(
        module: *const tl_module,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// The same for buffers.
    pub fn tl_module_buffers(
        module: *const tl_module,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Whether it is in training mode.
    pub fn tl_module_is_training(
        module: *const tl_module,
        out: *mut bool,
    ) -> *mut tl_error;
    /// Python's `train()` for true, and `eval()` for false. A frozen module cannot train.
    pub fn tl_module_set_training(
        module: *mut tl_module,
        training: bool,
    ) -> *mut tl_error;
    /// Moves its parameters and buffers to a device.
    pub fn tl_module_to_device(
        module: *mut tl_module,
        device: tl_device,
    ) -> *mut tl_error;
    /// Writes it as `torch.jit.save` does. An earlier file is replaced only once the new one is whole.
    pub fn tl_module_save(
        module: *const tl_module,
        path: *const ::core::ffi::c_char,
    ) -> *mut tl_error;
    /// The bytes of that file. The caller owns the string.
    pub fn tl_module_to_bytes(
        module: *const tl_module,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Frees a module.
    pub fn tl_module_free(module: *mut tl_module);
    /** Reads a file of `torch.save`: a `state_dict`, or any nest of dicts, lists, tuples, numbers, strings and dense
 tensors. It runs no code from the file, and refuses other objects. The tensors are on the CPU.
 The caller owns the result.*/
    pub fn tl_state_dict_load(
        path: *const ::core::ffi::c_char,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// The same from `length` bytes, which are not needed afterwards.
    pub fn tl_state_dict_from_bytes(
        data: *const ::core::ffi::c_void,
        length: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
}
