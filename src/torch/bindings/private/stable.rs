// Generated from csrc by ci/bindings. Do not edit.

functions! {
    /// Returns a handle for the same tensor, which the caller owns.
    pub fn tl_private_tensor_to_stable(
        tensor: *const tl_tensor,
        out: *mut *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// Returns a reference to the handle's tensor, which the caller owns.
    pub fn tl_private_tensor_from_stable(
        handle: *mut ::core::ffi::c_void,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
}
