//! Reads a dict that a caller has passed.

use super::boundary::{Failure, Result, slice_argument, to_text};
use crate::torch::*;

/// Returns the entries of a dict whose keys are strings. The error calls it `what`.
///
/// # Safety
///
/// Everything that the value points to must be live.
pub unsafe fn entries<'a>(dict: &'a tl_value, what: &str) -> Result<Vec<(&'a str, &'a tl_value)>> {
    let wrong_type = || Failure::new(TL_ERROR_TYPE, &format!("{what} must be a dict whose keys are strings"));
    if dict.tag != TL_VALUE_DICT {
        return Err(wrong_type());
    }
    let mut named = Vec::new();
    // SAFETY: the payload of a dict is a span of entries, for which the caller vouches.
    unsafe {
        let span = dict.payload.span;
        for tl_entry { key, value } in slice_argument(span.data.cast(), span.length, "data")? {
            named.push((to_text(bytes_of(key).ok_or_else(wrong_type)?, "a key")?, value));
        }
    }
    Ok(named)
}

/// # Safety
///
/// Everything that the value points to must be live.
pub unsafe fn bytes_of(value: &tl_value) -> Option<&[u8]> {
    if !matches!(value.tag, TL_VALUE_STRING | TL_VALUE_BYTES) {
        return None;
    }
    // SAFETY: the payload of both tags is a span of bytes, for which the caller vouches.
    unsafe { slice_argument(value.payload.span.data.cast(), value.payload.span.length, "data") }.ok()
}
