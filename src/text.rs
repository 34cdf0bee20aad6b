//! Copies C strings that libtorch and TensorFlow return.

use std::ffi::{CStr, c_char};

/// # Safety
///
/// `text` must point to a live, NUL-terminated string.
pub(crate) unsafe fn copy_text(text: *const c_char) -> String {
    // SAFETY: the caller guarantees that `text` is live and NUL-terminated.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
