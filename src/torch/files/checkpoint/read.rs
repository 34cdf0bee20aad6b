//! Turns the values of a checkpoint into those of the C ABI.

use super::at_key;
use crate::torch::files::boundary::{Failure, Result, c_string, get};
use crate::torch::files::dtypes;
use crate::torch::files::owned::{self, new_bytes, new_dict, new_sequence};
use crate::torch::*;
use std::collections::HashMap;
use tensorlink_formats::checkpoint::{Checkpoint, Id, Storage, Tensor, Value};
use tensorlink_formats::{Kind, Model, Source};

pub fn load(source: &Source) -> Result<tl_value> {
    let model = Model::require(source, Kind::Checkpoint)?;
    read(&model).map_err(|error| {
        let kind = match error.kind() {
            kind @ (TL_ERROR_UNSUPPORTED | TL_ERROR_OUT_OF_MEMORY) => kind,
            _ => TL_ERROR_FILE,
        };
        Failure::new(kind, &format!("cannot load {}: {error}", source.name()))
    })
}

fn read(model: &Model) -> Result<tl_value> {
    let checkpoint = Checkpoint::open(model)?;
    let mut result = owned::Value(tl_value::NONE);
    Reader { checkpoint: &checkpoint, storages: HashMap::new() }.convert(checkpoint.root(), &mut result.0)?;

    if let (TL_VALUE_OBJECT, Value::Object(class) | Value::Global(class)) =
        (result.0.tag, checkpoint.value(checkpoint.root())?)
    {
        let help = "help:    save its tensors, as in torch.save(model.state_dict(), path)";
        return Err(Failure::new(
            TL_ERROR_UNSUPPORTED,
            &format!("it holds a {class}, which only Python can make\n  {help}"),
        ));
    }
    Ok(result.into_raw())
}

struct Reader<'a> {
    checkpoint: &'a Checkpoint<'a>,
    /// The first tensor of each storage. The result owns them.
    storages: HashMap<Storage<'a>, *mut tl_tensor>,
}

impl<'a> Reader<'a> {
    /// Fills `to`, which is `NONE`. The checkpoint's limit on depth bounds the recursion.
    fn convert(&mut self, id: Id, to: &mut tl_value) -> Result<()> {
        *to = match self.checkpoint.value(id)? {
            Value::None => tl_value::NONE,
            Value::Bool(flag) => tl_value::bool(flag),
            Value::Int(number) => tl_value::int(number),
            Value::UInt(number) => tl_value::uint(number),
            Value::Float(number) => tl_value::double(number),
            Value::Complex(parts) => tl_value::complex(parts),
            Value::Device(name) => device(&name)?,
            Value::Global(name) => match dtypes::named(name.strip_prefix("torch.").unwrap_or_default())? {
                Some(dtype) => tl_value::int(dtype.into()),
                None => placeholder(&name)?,
            },
            Value::Object(name) => placeholder(&name)?,
            Value::Text(text) => return new_bytes(to, TL_VALUE_STRING, text.as_bytes()),
            Value::Bytes(bytes) => return new_bytes(to, TL_VALUE_BYTES, &bytes),
            Value::Tensor(tensor) => return self.tensor(&tensor, to),
            Value::List(items) => return self.sequence(items, new_sequence(to, TL_VALUE_LIST, items.len())?),
            Value::Tuple(items) => return self.sequence(items, new_sequence(to, TL_VALUE_TUPLE, items.len())?),
            Value::Dict(items) => return self.dict(&items, new_dict(to, items.len() / 2)?),
        };
        Ok(())
    }

    fn sequence(&mut self, items: &[Id], to: &mut [tl_value]) -> Result<()> {
        for (item, to) in items.iter().zip(to) {
            self.convert(*item, to)?;
        }
        Ok(())
    }

    fn dict(&mut self, items: &[Id], to: &mut [tl_entry]) -> Result<()> {
        for (index, entry) in to.iter_mut().enumerate() {
            let key = items[2 * index];
            self.convert(key, &mut entry.key)?;
            self.convert(items[2 * index + 1], &mut entry.value).map_err(|error| match self.checkpoint.value(key) {
                Ok(Value::Text(key)) => at_key(error, &key),
                _ => error,
            })?;
        }
        Ok(())
    }

    /// Reads each storage once, so that tensors that shared one when they were saved still share it.
    fn tensor(&mut self, tensor: &Tensor<'a>, to: &mut tl_value) -> Result<()> {
        let dtype = dtypes::named(tensor.dtype)?.ok_or_else(|| too_new(tensor.dtype))?;
        let sharing = self.storages.get(&tensor.storage).copied();
        let storage_size = match sharing {
            Some(_) => 0,
            None => usize::try_from(self.checkpoint.storage_size(tensor.storage)?).unwrap_or(usize::MAX),
        };
        let view = tl_private_view {
            sharing: sharing.unwrap_or_default(),
            storage_size,
            sizes: tensor.sizes.as_ptr(),
            strides: tensor.strides.as_ptr(),
            dim: tensor.sizes.len(),
            offset: tensor.offset,
            dtype,
            is_conjugate: tensor.is_conjugate,
            is_negative: tensor.is_negative,
        };
        let mut storage = std::ptr::null_mut();
        // SAFETY: a checkpoint's tensor has as many strides as sizes, and the result keeps `sharing` alive.
        let made = unsafe { get(|out| tl_private_tensor_view(&view, &mut storage, out)) }?;
        *to = tl_value::tensor(made);

        if sharing.is_none() {
            self.storages.try_reserve(1).map_err(tensorlink_formats::Error::from)?;
            self.storages.insert(tensor.storage, made);
        }
        if storage_size > 0 {
            // SAFETY: the new storage has this many bytes, nothing else uses it yet, and it is only written to.
            let buffer = unsafe { std::slice::from_raw_parts_mut(storage.cast(), storage_size) };
            #[cfg(target_os = "linux")]
            prefault(buffer);
            self.checkpoint.read_storage(tensor.storage, buffer)?;
        }
        Ok(())
    }
}

/// Has the kernel map the pages of new memory in one call. A fault for each page takes a third of the time of a load.
#[cfg(target_os = "linux")]
fn prefault(buffer: &mut [u8]) {
    use std::ffi::{c_int, c_void};
    unsafe extern "C" {
        fn madvise(address: *mut c_void, length: usize, advice: c_int) -> c_int;
    }
    const MADV_POPULATE_WRITE: c_int = 23;
    const LARGEST_PAGE: usize = 64 << 10;

    let unaligned = buffer.as_ptr().align_offset(LARGEST_PAGE);
    if let Some(pages) = buffer.get_mut(unaligned..).filter(|pages| pages.len() >= LARGEST_PAGE) {
        // SAFETY: the pages are the buffer's, and the advice changes no byte. Before Linux 5.14 it fails and does nothing.
        unsafe { madvise(pages.as_mut_ptr().cast(), pages.len(), MADV_POPULATE_WRITE) };
    }
}

/// A type of device that only a plug-in knows becomes a placeholder.
fn device(name: &str) -> Result<tl_value> {
    let name = c_string(name.as_bytes())?;
    // SAFETY: the name lives until the call returns.
    let parsed = unsafe { get(|out| tl_private_device_parse(name.as_ptr(), out)) };
    parsed.map(tl_value::device).or_else(|_| placeholder("torch.device"))
}

fn placeholder(class: &str) -> Result<tl_value> {
    // SAFETY: the call copies the name.
    let object = unsafe { get(|out| tl_private_placeholder(class.as_ptr().cast(), class.len(), out)) }?;
    Ok(tl_value { tag: TL_VALUE_OBJECT, payload: tl_payload { object } })
}

fn too_new(dtype: &str) -> Failure {
    // SAFETY: the shim owns the text for the life of the process.
    let version = unsafe { crate::text::copy_text(tl_built_version()) };
    Failure::new(
        TL_ERROR_UNSUPPORTED,
        &format!("it holds a torch.{dtype}, which cannot be read with libtorch {version}"),
    )
}
