// Generated from csrc by ci/bindings. Do not edit.

functions! {
    /** Reads a `torch.save` file, without running code from it. Tensors and plain data come back as values, and any other
 object as an `OBJECT` that only has a class name. The caller owns the result, whose tensors are on the CPU. Fails
 with `TL_ERROR_UNSUPPORTED` if the whole file is one such object, with `TL_ERROR_NOT_FOUND` for a missing file and
 with `TL_ERROR_FILE` for a bad one.*/
    pub fn tl_state_dict_load(
        path: *const ::core::ffi::c_char,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Reads a value as `tl_state_dict_load` does, but from `length` bytes, which are borrowed only during the call.
    pub fn tl_state_dict_from_bytes(
        data: *const ::core::ffi::c_void,
        length: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /** Saves a value, such as a dict of named tensors, so that `torch.load(path, weights_only=True)` reads it. An existing
 file is replaced only once the new one is complete. Fails with `TL_ERROR_TYPE` for what is neither a dense tensor
 nor plain data, with `TL_ERROR_NOT_FOUND` if the folder is missing, and with `TL_ERROR_FILE` if the file cannot be
 written.*/
    pub fn tl_state_dict_save(
        value: *const tl_value,
        path: *const ::core::ffi::c_char,
    ) -> *mut tl_error;
    /// Returns the bytes that `tl_state_dict_save` would write. The caller owns the string.
    pub fn tl_state_dict_to_bytes(
        value: *const tl_value,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
}
