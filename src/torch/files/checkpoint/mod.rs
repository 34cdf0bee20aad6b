//! Reads and writes the files of `torch.save`.

mod read;
mod write;

use super::boundary::{Failure, Result, get, null_argument, path_argument, place, slice_argument};
use super::replacement::replace;
use crate::torch::*;
use std::ffi::{c_char, c_void};
use std::io;
use tensorlink_formats::Source;
use write::Pickled;

pub unsafe fn tl_state_dict_load(path: *const c_char, out: *mut tl_value) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (out, path) = unsafe { (place(out)?, path_argument(path, "path")?) };
    out.write(read::load(&Source::open(path)?)?);
    Ok(())
}

pub unsafe fn tl_state_dict_from_bytes(data: *const c_void, length: usize, out: *mut tl_value) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (out, bytes) = unsafe { (place(out)?, slice_argument(data.cast(), length, "data")?) };
    out.write(read::load(&Source::from_bytes(bytes))?);
    Ok(())
}

pub unsafe fn tl_state_dict_save(value: *const tl_value, path: *const c_char) -> Result<()> {
    // SAFETY: the caller vouches for the value, and for all that it points to.
    let pickled = unsafe { Pickled::new(value.as_ref().ok_or_else(|| null_argument("value"))?) }?;
    // SAFETY: the caller vouches for the path.
    replace(unsafe { path_argument(path, "path") }?, &|file| pickled.write(file))
}

pub unsafe fn tl_state_dict_to_bytes(value: *const tl_value, out: *mut *mut tl_string) -> Result<()> {
    // SAFETY: the caller vouches for `out`, for the value, and for all that the value points to.
    let (out, pickled) = unsafe { (place(out)?, Pickled::new(value.as_ref().ok_or_else(|| null_argument("value"))?)?) };
    let mut buffer = Buffer(Vec::new());
    pickled.write(&mut buffer)?.map_err(|_| Failure::new(TL_ERROR_OUT_OF_MEMORY, "out of memory"))?;
    // SAFETY: the call copies the bytes.
    out.write(unsafe { get(|out| tl_private_string_new(buffer.0.as_ptr().cast(), buffer.0.len(), out)) }?);
    Ok(())
}

/// Unlike a `Vec`, it does not end the process when memory runs out.
struct Buffer(Vec<u8>);

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Adds the key of a dict's entry to an error, unless that already names an inner one.
fn at_key(error: Failure, key: &str) -> Failure {
    const LABEL: &str = "\n  key:     ";
    let message = error.message();
    if message.contains(LABEL) { error } else { Failure::new(error.kind(), &format!("{message}{LABEL}{key:.200}")) }
}
