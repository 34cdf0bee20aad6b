// Generated from csrc by ci/bindings. Do not edit.

functions! {
    /// Works like `tl_module_load`, for a file that is known to hold a module.
    pub fn tl_private_module_load(
        path: *const ::core::ffi::c_char,
        is_flatbuffer: bool,
        device: tl_device,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /// Works like `tl_module_from_bytes`, for bytes that are known to hold a module.
    pub fn tl_private_module_from_bytes(
        data: *const ::core::ffi::c_void,
        length: usize,
        is_flatbuffer: bool,
        device: tl_device,
        out: *mut *mut tl_module,
    ) -> *mut tl_error;
    /// Writes the bytes of `tl_module_save_with`. The key and the value of each extra file are spans of bytes.
    pub fn tl_private_module_write(
        module: *const tl_module,
        extra_files: *const tl_entry,
        count: usize,
        sink: tl_private_sink,
    ) -> *mut tl_error;
}
