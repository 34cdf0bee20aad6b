//! Loads and saves TorchScript. libtorch reads and writes the format, once the file is known to be a module.

use super::boundary::{Failure, Result, check, get, null_argument, path_argument, place, slice_argument};
use super::dict::{bytes_of, entries};
use super::owned::{Value, new_bytes, new_dict};
use super::replacement::{replace, with_sink};
use crate::torch::*;
use std::ffi::{c_char, c_void};
use tensorlink_formats::{Kind, Model, Source, torchscript};

/// Fails unless the source is a module, and readies the process for it. Returns whether it is a flatbuffer, and not a zip file.
fn prepare(source: &Source) -> Result<bool> {
    let is_flatbuffer = Model::require(source, Kind::TorchScript)?.archive.is_none();
    #[cfg(all(torch_static, target_env = "gnu"))]
    super::heap::keep_scratch_memory();
    Ok(is_flatbuffer)
}

pub unsafe fn tl_module_load(path: *const c_char, device: tl_device, out: *mut *mut tl_module) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    unsafe {
        let out = place(out)?;
        let is_flatbuffer = prepare(&Source::open(path_argument(path, "path")?)?)?;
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
        let is_flatbuffer = prepare(&Source::from_bytes(slice_argument(data.cast(), length, "data")?))?;
        out.write(get(|out| tl_private_module_from_bytes(data, length, is_flatbuffer, device, out))?);
    }
    Ok(())
}

pub unsafe fn tl_module_save(module: *const tl_module, path: *const c_char) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    unsafe { save(module, path, &[]) }
}

pub unsafe fn tl_module_save_with(
    module: *const tl_module,
    path: *const c_char,
    extra_files: *const tl_value,
) -> Result<()> {
    // SAFETY: the caller vouches for every pointer, and for all that the dict points to.
    unsafe {
        let dict = extra_files.as_ref().ok_or_else(|| null_argument("extra_files"))?;
        for (name, content) in entries(dict, "the extra files")? {
            torchscript::check_extra_name(name).map_err(|cause| Failure::new(TL_ERROR_VALUE, &cause))?;
            if bytes_of(content).is_none() {
                return Err(Failure::new(TL_ERROR_TYPE, &format!("the extra file {name:?} must be a string or bytes")));
            }
        }
        save(module, path, dict.payload.span.as_slice())
    }
}

unsafe fn save(module: *const tl_module, path: *const c_char, extra_files: &[tl_entry]) -> Result<()> {
    if module.is_null() {
        return Err(null_argument("module"));
    }
    // SAFETY: the caller vouches for the path.
    let path = unsafe { path_argument(path, "path") }?;
    // SAFETY: the caller vouches for the module and the files, and the sink is used only during the call.
    let write = |sink| unsafe { check(tl_private_module_write(module, extra_files.as_ptr(), extra_files.len(), sink)) };
    replace(path, &|file| with_sink(file, &write))
}

pub unsafe fn tl_module_extra_files(path: *const c_char, out: *mut tl_value) -> Result<()> {
    // SAFETY: the caller vouches for both pointers.
    let (out, path) = unsafe { (place(out)?, path_argument(path, "path")?) };
    let source = Source::open(path)?;
    let files = torchscript::extra_files(&Model::require(&source, Kind::TorchScript)?)?;

    let mut dict = Value(tl_value::NONE);
    for (entry, (name, content)) in new_dict(&mut dict.0, files.len())?.iter_mut().zip(&files) {
        new_bytes(&mut entry.key, TL_VALUE_STRING, name.as_bytes())?;
        new_bytes(&mut entry.value, TL_VALUE_BYTES, content)?;
    }
    out.write(dict.into_raw());
    Ok(())
}
