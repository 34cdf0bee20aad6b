//! Loads and saves TorchScript. libtorch reads and writes the format, once the file is known to be a module.

use super::boundary::{Result, check, get, null_argument, path_argument, place, slice_argument};
use super::replacement::{replace, with_sink};
use crate::torch::*;
use std::ffi::{c_char, c_void};
use tensorlink_formats::{Kind, Model, Source};

/// Fails unless the source is a module. Returns whether it is a flatbuffer, and not a zip file.
fn is_flatbuffer(source: &Source) -> Result<bool> {
    Ok(Model::require(source, Kind::TorchScript)?.archive.is_none())
}

pub unsafe fn tl_module_load(path: *const c_char, device: tl_device, out: *mut *mut tl_module) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    unsafe {
        let out = place(out)?;
        let is_flatbuffer = is_flatbuffer(&Source::open(path_argument(path, "path")?)?)?;
        out.write(get(|out| tl_private_module_load(path, is_flatbuffer, device, out))?);
    }
    Ok(())
}

pub unsafe fn tl_module_from_bytes(
    data: *const c_void,
    length: usize,
    device: tl_device,
    out: *mut *mut tl_module,
) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    unsafe {
        let out = place(out)?;
        let is_flatbuffer = is_flatbuffer(&Source::from_bytes(slice_argument(data.cast(), length, "data")?))?;
        out.write(get(|out| tl_private_module_from_bytes(data, length, is_flatbuffer, device, out))?);
    }
    Ok(())
}

pub unsafe fn tl_module_save(module: *const tl_module, path: *const c_char) -> Result<()> {
    if module.is_null() {
        return Err(null_argument("module"));
    }
    // SAFETY: the caller vouches for the path.
    let path = unsafe { path_argument(path, "path") }?;
    // SAFETY: the caller vouches for the module, and the sink is used only during the call.
    replace(path, &|file| with_sink(file, &|sink| unsafe { check(tl_private_module_write(module, sink)) }))
}
