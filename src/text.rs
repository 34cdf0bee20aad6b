//! Text from the libraries.

use std::ffi::{CStr, c_char};

/// # Safety
///
/// `text` points to a live string with a NUL at its end.
pub(crate) unsafe fn copy_text(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
