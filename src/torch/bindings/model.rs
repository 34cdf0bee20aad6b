// Generated from csrc by ci/bindings. Do not edit.

pub const TL_MODEL_TORCHSCRIPT: i32 = 1;
pub const TL_MODEL_AOTI: i32 = 2;
pub const TL_MODEL_STATE_DICT: i32 = 3;
/// What a model file holds: one of the `TL_MODEL_` constants.
pub type tl_model_kind = i32;
functions! {
    /// Identifies a model file by its content, without running code from it. Fails with `TL_ERROR_FILE` for other files.
    pub fn tl_model_identify(
        path: *const ::core::ffi::c_char,
        out: *mut tl_model_kind,
    ) -> *mut tl_error;
}
