//! The names that Python has for the dtypes of the installed libtorch.

use super::boundary::Result;
use super::owned::string_from;
use crate::torch::*;
use std::sync::OnceLock;

/// Returns each name, at the index that is the dtype's number.
fn names() -> Result<&'static [String]> {
    static NAMES: OnceLock<Vec<String>> = OnceLock::new();
    if let Some(names) = NAMES.get() {
        return Ok(names);
    }

    let mut names = Vec::new();
    // SAFETY: the call takes no arguments.
    for dtype in 0..unsafe { tl_dtype_count() } {
        // SAFETY: the call returns a string that its caller owns.
        let name = unsafe { string_from(&|out| tl_dtype_name(dtype, out)) }?;
        names.push(String::from_utf8_lossy(&name).into_owned());
    }
    Ok(NAMES.get_or_init(|| names))
}

pub fn name(dtype: tl_dtype) -> Result<&'static str> {
    Ok(names()?.get(dtype as usize).map_or("unknown", String::as_str))
}

#[cfg(feature = "checkpoints")]
pub fn named(name: &str) -> Result<Option<tl_dtype>> {
    Ok(names()?.iter().position(|known| known == name).map(|index| index as tl_dtype))
}
