//! Turns a value of the C ABI into the pickle and the storages of a checkpoint.

use super::at_key;
use crate::torch::files::boundary::{Failure, Result, c_string, check, get, to_text};
use crate::torch::files::dtypes;
use crate::torch::files::owned::{Tensor, device_to_string};
use crate::torch::files::replacement::{Written, with_sink};
use crate::torch::*;
use std::collections::HashMap;
use std::ffi::c_void;
use std::io::Write;
use tensorlink_formats::checkpoint::{MAX_DEPTH, MAX_ELEMENTS, SavedTensor, Writer};

/// A value that is ready to be written.
pub struct Pickled {
    pickle: Vec<u8>,
    storages: Vec<Storage>,
}

/// The whole elements of a storage, with a tensor that keeps them alive. Its index is its key.
struct Storage {
    _owner: Tensor,
    data: *const c_void,
    length: usize,
}

impl Pickled {
    /// # Safety
    ///
    /// Everything that the value points to must be live.
    pub unsafe fn new(value: &tl_value) -> Result<Self> {
        let mut pickler =
            Pickler { writer: Writer::default(), storages: Vec::new(), keys: HashMap::new(), room: MAX_ELEMENTS };
        // SAFETY: the caller vouches for the value.
        unsafe { pickler.put(value, 0) }?;
        Ok(Self { pickle: pickler.writer.finish()?, storages: pickler.storages })
    }

    pub fn write(&self, destination: &mut dyn Write) -> Written {
        let pickle = &self.pickle;
        let mut records =
            vec![tl_private_record { name: c"data.pkl".as_ptr(), data: pickle.as_ptr().cast(), length: pickle.len() }];
        let mut names = Vec::new();
        for (key, &Storage { data, length, .. }) in self.storages.iter().enumerate() {
            names.push(c_string(format!("data/{key}").as_bytes())?);
            records.push(tl_private_record { name: names[key].as_ptr(), data, length });
        }
        // SAFETY: `self` and `names` keep all that the records point to alive.
        with_sink(destination, &|sink| unsafe {
            check(tl_private_archive_write(records.as_ptr(), records.len(), sink))
        })
    }
}

struct Pickler {
    writer: Writer,
    storages: Vec<Storage>,
    /// Python gives a storage the dtype with which it first meets it, so views with another dtype get a copy.
    keys: HashMap<(*const c_void, tl_dtype), usize>,
    /// How many more elements the value may have.
    room: usize,
}

impl Pickler {
    /// # Safety
    ///
    /// Everything that the value points to must be live.
    unsafe fn put(&mut self, value: &tl_value, depth: usize) -> Result<()> {
        if depth >= MAX_DEPTH {
            return Err(Failure::new(TL_ERROR_VALUE, "values nest more than 64 deep"));
        }
        let unsaved =
            |what| Err(Failure::new(TL_ERROR_TYPE, &format!("only tensors and plain data can be saved, not {what}")));
        // SAFETY: the tag selects the field of the payload and the type of its elements. The caller vouches for those.
        unsafe {
            match value.tag {
                TL_VALUE_NONE => self.writer.none()?,
                TL_VALUE_BOOL => self.writer.bool(value.payload.boolean)?,
                TL_VALUE_INT => self.writer.int(value.payload.integer)?,
                TL_VALUE_UINT => self.writer.uint(value.payload.unsigned_integer)?,
                TL_VALUE_DOUBLE => self.writer.float(value.payload.real)?,
                TL_VALUE_COMPLEX => self.writer.complex(value.payload.complex_parts)?,
                TL_VALUE_STRING => {
                    let text = to_text(self.elements(value)?, "the string")?;
                    self.writer.text(text)?
                }
                TL_VALUE_BYTES => {
                    let bytes = self.elements(value)?;
                    self.writer.bytes(bytes)?
                }
                TL_VALUE_DEVICE => self.writer.device(&device_to_string(value.payload.device)?)?,
                TL_VALUE_TENSOR => self.tensor(value.payload.tensor)?,
                TL_VALUE_DICT => self.dict(value, depth)?,
                TL_VALUE_BOOL_LIST..=TL_VALUE_TUPLE => self.sequence(value, depth)?,
                TL_VALUE_DEFAULT => return unsaved("an omitted value"),
                TL_VALUE_GENERATOR => return unsaved("a generator"),
                TL_VALUE_STREAM => return unsaved("a stream"),
                TL_VALUE_OBJECT => return unsaved("an object"),
                tag => {
                    return Err(Failure::new(TL_ERROR_VALUE, &format!("{tag} is not a tag: use a TL_VALUE_ constant")));
                }
            }
        }
        Ok(())
    }

    /// Counts the elements of a string or a container against the limit, and returns them.
    ///
    /// # Safety
    ///
    /// The value's payload must be a span of `T`, which is null or live.
    unsafe fn elements<'a, T>(&mut self, value: &'a tl_value) -> Result<&'a [T]> {
        // SAFETY: the caller vouches for the payload.
        let span = unsafe { value.payload.span };
        self.count(span)?;
        // SAFETY: the caller vouches for the elements, and only an empty span is null.
        Ok(unsafe { span.as_slice() })
    }

    fn count(&mut self, span: tl_span) -> Result<()> {
        let too_many = || Failure::new(TL_ERROR_VALUE, "a value has more than 2^26 elements");
        self.room = self.room.checked_sub(span.length).ok_or_else(too_many)?;
        if span.data.is_null() && span.length > 0 {
            return Err(Failure::new(TL_ERROR_VALUE, "the data of a string or a container is null"));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The value must be a live list of any kind, or a live tuple.
    unsafe fn sequence(&mut self, value: &tl_value, depth: usize) -> Result<()> {
        let is_tuple = value.tag == TL_VALUE_TUPLE;
        if is_tuple { self.writer.begin_tuple() } else { self.writer.begin_list() }?;
        // SAFETY: the tag gives the type of the elements, and the caller vouches for them.
        unsafe {
            let span = value.payload.span;
            self.count(span)?;
            for index in 0..span.length {
                let item = match value.tag {
                    TL_VALUE_BOOL_LIST => tl_value::bool(span.as_slice::<u8>()[index] != 0),
                    TL_VALUE_INT_LIST => tl_value::int(span.as_slice()[index]),
                    TL_VALUE_DOUBLE_LIST => tl_value::double(span.as_slice()[index]),
                    TL_VALUE_TENSOR_LIST if span.as_slice::<*mut tl_tensor>()[index].is_null() => tl_value::NONE,
                    TL_VALUE_TENSOR_LIST => tl_value::tensor(span.as_slice()[index]),
                    _ => span.as_slice()[index],
                };
                self.put(&item, depth + 1)?;
            }
        }
        Ok(if is_tuple { self.writer.end_tuple() } else { self.writer.end_list() }?)
    }

    /// # Safety
    ///
    /// The value must be a live dict.
    unsafe fn dict(&mut self, value: &tl_value, depth: usize) -> Result<()> {
        self.writer.begin_dict()?;
        // SAFETY: the caller vouches for the entries. A key is read as text only once it has been written as that.
        unsafe {
            for tl_entry { key, value } in self.elements(value)? {
                if matches!(key.tag, TL_VALUE_BOOL_LIST..=TL_VALUE_LIST | TL_VALUE_DICT) {
                    return Err(Failure::new(TL_ERROR_TYPE, "Python does not allow a list or a dict as a key"));
                }
                self.put(key, depth + 1)?;
                self.put(value, depth + 1).map_err(|error| match key.tag {
                    TL_VALUE_STRING => at_key(error, &String::from_utf8_lossy(key.payload.span.as_slice())),
                    _ => error,
                })?;
            }
        }
        Ok(self.writer.end_dict()?)
    }

    /// # Safety
    ///
    /// The tensor must be null or live.
    unsafe fn tensor(&mut self, tensor: *const tl_tensor) -> Result<()> {
        // SAFETY: the caller vouches for the tensor, and the call returns a reference of our own.
        let plain = unsafe { Tensor::adopt(get(|out| tl_private_tensor_for_saving(tensor, out))?) };
        let layout = plain.layout()?;
        let raw = layout.raw;
        // SAFETY: the call takes no pointer but that for its result.
        let element_size = unsafe { get(|out| tl_dtype_size(raw.dtype, out)) }?;
        let length = raw.storage_size / element_size * element_size;

        let key = *self.keys.entry((raw.storage_id, raw.dtype)).or_insert(self.storages.len());
        let dtype = dtypes::name(raw.dtype)?;
        let (sizes, strides) = (layout.sizes, layout.strides);
        self.writer.tensor(&SavedTensor { key, storage_size: length, dtype, sizes, strides, offset: raw.offset })?;
        if key == self.storages.len() {
            self.storages.push(Storage { _owner: plain, data: raw.storage, length });
        }
        Ok(())
    }
}
