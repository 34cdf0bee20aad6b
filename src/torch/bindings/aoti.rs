// Generated from csrc/include by ci/bindings. Do not edit.

/// A model compiled by AOTInductor. Calls from several threads run one at a time. Free it with `tl_package_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_package {
    _unused: [u8; 0],
}
functions! {
    /** Loads a model from a `.pt2` package; a null `model` means the default name, `model`. **This runs native code from
 the file.** The caller owns the package. Fails with `TL_ERROR_UNSUPPORTED` unless libtorch is shared and 2.6 or
 later, with `TL_ERROR_NOT_FOUND` if the file is missing, and with `TL_ERROR_FILE` if it cannot be loaded.*/
    pub fn tl_package_load(
        path: *const ::core::ffi::c_char,
        model: *const ::core::ffi::c_char,
        out: *mut *mut tl_package,
    ) -> *mut tl_error;
    /** Runs the model on its flattened inputs, and returns the flattened outputs as a `TENSOR_LIST` that the caller owns.
 Fails with `TL_ERROR_VALUE` if the inputs are not those that the model was compiled for.*/
    pub fn tl_package_run(
        package: *const tl_package,
        inputs: *const *mut tl_tensor,
        count: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Returns the package's metadata, as a dict of strings that the caller owns. `AOTI_DEVICE_KEY` names the device type.
    pub fn tl_package_metadata(
        package: *const tl_package,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Returns how the model's inputs and outputs are nested, as a list of two JSON strings that the caller owns.
    pub fn tl_package_call_spec(
        package: *const tl_package,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Frees a package.
    pub fn tl_package_free(package: *mut tl_package);
}
