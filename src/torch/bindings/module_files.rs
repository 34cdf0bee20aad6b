// Generated from csrc by ci/bindings. Do not edit.

pub const TL_DEVICE_AS_SAVED: i32 = -1;
functions! {
    /** Loads a `torch.jit.save` file onto a device. **This runs code from the file.** The caller owns the module. Fails
 with `TL_ERROR_NOT_FOUND` if the file or an operator is missing, and with `TL_ERROR_FILE` if the file is invalid.*/
    pub fn tl_module_load(
        path: *const ::core::ffi::c_char,
        device: tl_device,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /// Loads a module as `tl_module_load` does, but from `length` bytes, which are borrowed only during the call.
    pub fn tl_module_from_bytes(
        data: *const ::core::ffi::c_void,
        length: usize,
        device: tl_device,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /** Saves the module as `torch.jit.save` does. An existing file is replaced only once the new one is complete. Fails
 with `TL_ERROR_NOT_FOUND` if the folder is missing, and with `TL_ERROR_FILE` if the file cannot be written. Fails
 with `TL_ERROR_VALUE` if the file could not be loaded again because a name in the module is a keyword, such as `in`.*/
    pub fn tl_module_save(
        module: *const tl_module,
        path: *const ::core::ffi::c_char,
    ) -> *mut tl_error;
    /** Saves the module as `tl_module_save` does, with what Python calls `_extra_files`. Those are a `DICT` from each name
 to a `STRING` or `BYTES`. Fails with `TL_ERROR_VALUE` for a name that is not a plain relative path.*/
    pub fn tl_module_save_with(
        module: *const tl_module,
        path: *const ::core::ffi::c_char,
        extra_files: *const tl_value,
    ) -> *mut tl_error;
    /** Returns the extra files of a TorchScript file, as a `DICT` from each name to `BYTES` that the caller owns. No code
 from the file runs. Fails with `TL_ERROR_UNSUPPORTED` for a flatbuffer, and for more than 1 GiB of extra files.*/
    pub fn tl_module_extra_files(
        path: *const ::core::ffi::c_char,
        out: *mut tl_value,
    ) -> *mut tl_error;
}
