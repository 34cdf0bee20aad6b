//! Saves and loads tensors. In tch's format they are the parameters of a TorchScript module, and a lone one is named `0`.

use super::modules::{AS_SAVED, Module, atm_save};
use crate::arguments::{handles, to_device};
use crate::convert::{consume, slice};
use crate::error::{Result, done, get};
use crate::named::{Receiver, named, send_each};
use crate::stream::{Reader, Writer};
use crate::tensor::Tensor;
use crate::value::Owned;
use std::ffi::{CStr, c_char, c_int, c_void};
use tensorlink_formats::{Kind, Model, Source};
use tensorlink_sys::torch::*;
use torch_sys::C_tensor;

const LONE: &CStr = c"0";

unsafe fn pack(names: &[*const c_char], tensors: &[*mut tl_tensor]) -> Result<Module> {
    let module = Module::new(c"Module")?;
    for (name, tensor) in names.iter().zip(tensors) {
        done(tl_module_add_tensor(module.0, *name, *tensor, false))?;
    }
    Ok(module)
}

unsafe fn write(module: &Module, mut writer: Writer) -> Result {
    consume(get(|out| tl_module_to_bytes(module.0, out))?, |bytes| writer.write_all(bytes))
}

/// Reads a file in tch's format, or one that Python's `torch.save` wrote.
unsafe fn read(path: &CStr, device: tl_device) -> Result<Owned> {
    match get(|out| tl_model_identify(path.as_ptr(), out))? {
        TL_MODEL_STATE_DICT => Owned::from_call(|out| tl_state_dict_load(path.as_ptr(), out)),
        _ => Module::load(path, device)?.parameters(),
    }
}

/// Reads a stream in either of the formats that `read` takes.
unsafe fn read_stream(reader: Reader, device: tl_device) -> Result<Owned> {
    let bytes = reader.read_all()?;
    if Model::identify(&Source::from_bytes(&bytes))?.kind == Kind::Checkpoint {
        return Owned::from_call(|out| tl_state_dict_from_bytes(bytes.as_ptr().cast(), bytes.len(), out));
    }
    Module::from_bytes(&bytes, device)?.parameters()
}

unsafe fn lone(content: &Owned) -> Result<Tensor> {
    if content.0.tag == TL_VALUE_TENSOR {
        return Tensor::retain(content.0.payload.tensor);
    }
    let found = named(content)?.into_iter().find(|(name, _)| **name == *LONE);
    Ok(found.ok_or("the file holds named tensors, not a single one: read it with `Tensor::load_multi`")?.1)
}

pub unsafe fn at_save(tensor: &Tensor, path: &CStr) -> Result {
    atm_save(&pack(&[LONE.as_ptr()], &[tensor.0])?, path)
}

pub unsafe fn at_save_to_stream(tensor: &Tensor, writer: Writer) -> Result {
    write(&pack(&[LONE.as_ptr()], &[tensor.0])?, writer)
}

pub unsafe fn at_save_multi(
    first: *const *mut C_tensor,
    names: *const *const c_char,
    count: c_int,
    path: &CStr,
) -> Result {
    atm_save(&pack(slice(names, count), &handles(first, count))?, path)
}

pub unsafe fn at_save_multi_to_stream(
    first: *const *mut C_tensor,
    names: *const *const c_char,
    count: c_int,
    writer: Writer,
) -> Result {
    write(&pack(slice(names, count), &handles(first, count))?, writer)
}

pub unsafe fn at_load(path: &CStr) -> Result<Tensor> {
    lone(&read(path, AS_SAVED)?)
}

pub unsafe fn at_load_from_stream(reader: Reader) -> Result<Tensor> {
    lone(&read_stream(reader, AS_SAVED)?)
}

pub unsafe fn at_load_callback(path: &CStr, context: *mut c_void, receive: Receiver) -> Result {
    send_each(&read(path, AS_SAVED)?, None, context, receive)
}

pub unsafe fn at_load_callback_with_device(
    path: &CStr,
    context: *mut c_void,
    receive: Receiver,
    device: c_int,
) -> Result {
    send_each(&read(path, to_device(device))?, Some(to_device(device)), context, receive)
}

pub unsafe fn at_loadz_callback(path: &CStr, context: *mut c_void, receive: Receiver) -> Result {
    at_load_callback(path, context, receive)
}

pub unsafe fn at_loadz_callback_with_device(
    path: &CStr,
    context: *mut c_void,
    receive: Receiver,
    device: c_int,
) -> Result {
    at_load_callback_with_device(path, context, receive, device)
}

pub unsafe fn at_load_from_stream_callback(
    reader: Reader,
    context: *mut c_void,
    receive: Receiver,
    has_device: bool,
    device: c_int,
) -> Result {
    let device = has_device.then(|| to_device(device));
    send_each(&read_stream(reader, device.unwrap_or(AS_SAVED))?, device, context, receive)
}
