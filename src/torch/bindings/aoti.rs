// Generated from csrc/include by ci/bindings. Do not edit.

/// A model that AOTInductor compiled. Threads may share it, and take turns. Free it with `tl_package_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_package {
    _unused: [u8; 0],
}
functions! {
    /** Loads a model of a `.pt2` package; a null `model` is the only one, named `model`. **This runs native code from the
 file.** It needs shared libtorch 2.6 or later. The caller owns the package.*/
    pub fn tl_package_load(
        path: *const ::core::ffi::c_char,
        model: *const ::core::ffi::c_char,
        out: *mut *mut tl_package,
    ) -> *mut tl_error;
    /// Runs it on its flattened inputs. The caller owns the result, a `TENSOR_LIST` of the flattened outputs.
    pub fn tl_package_run(
        package: *const tl_package,
        inputs: *const *mut tl_tensor,
        count: usize,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Its metadata, as a dict of strings that the caller owns. `AOTI_DEVICE_KEY` names its device type.
    pub fn tl_package_metadata(
        package: *const tl_package,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// How its inputs and its outputs nest, as a list of two strings of JSON that the caller owns.
    pub fn tl_package_call_spec(
        package: *const tl_package,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Frees a package.
    pub fn tl_package_free(package: *mut tl_package);
}
