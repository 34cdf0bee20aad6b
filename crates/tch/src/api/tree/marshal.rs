//! Converts a [`Value`] to and from a `tl_value`.

use super::{Object, Value};
use crate::api::bridge::{get, handle, invalid, raw_device, retain, tch_device};
use crate::convert::{consume, slice};
use crate::value::Owned;
use std::marker::PhantomData;
use tch::{Device, Result, Tensor};
use tensorlink_sys::torch::*;

const MAX_DEPTH: usize = 64;

/// Values as arguments of the raw API. They point into the originals, and into arrays that this owns.
pub struct Lent<'a> {
    pub raw: Vec<tl_value>,
    arrays: Vec<Vec<tl_value>>,
    originals: PhantomData<&'a Value>,
}

impl<'a> Lent<'a> {
    pub fn new(values: impl IntoIterator<Item = &'a Value>) -> Result<Self> {
        let mut lent = Self { raw: Vec::new(), arrays: Vec::new(), originals: PhantomData };
        lent.raw = values.into_iter().map(|value| lent.lend(value, 0)).collect::<Result<_>>()?;
        Ok(lent)
    }

    fn lend(&mut self, value: &'a Value, depth: usize) -> Result<tl_value> {
        Ok(match value {
            Value::None => tl_value::NONE,
            Value::Default => tl_value::DEFAULT,
            Value::Bool(boolean) => tl_value::bool(*boolean),
            Value::Int(number) => tl_value::int(*number),
            Value::UInt(number) => tl_value::uint(*number),
            Value::Double(number) => tl_value::double(*number),
            Value::Complex(real, imaginary) => tl_value::complex([*real, *imaginary]),
            Value::String(text) => tl_value::string(text),
            Value::Bytes(bytes) => span(TL_VALUE_BYTES, bytes.as_ptr(), bytes.len()),
            Value::Tensor(tensor) => tl_value::tensor(handle(tensor)),
            Value::Device(device) => tl_value::device(raw_device(*device)?),
            // tch keeps the number of a `Kind` private, and each series has other kinds.
            Value::Kind(kind) => {
                let sample = Tensor::f_empty([0], (*kind, Device::Cpu))?;
                // SAFETY: the tensor is live.
                tl_value::int(unsafe { get(|out| tl_tensor_dtype(handle(&sample), out)) }?.into())
            }
            Value::List(items) => span(TL_VALUE_LIST, self.array(&mut items.iter(), depth)?, items.len()),
            Value::Tuple(items) => span(TL_VALUE_TUPLE, self.array(&mut items.iter(), depth)?, items.len()),
            // An array of `tl_entry` is one in which keys and values alternate.
            Value::Dict(entries) => {
                let mut items = entries.iter().flat_map(|(key, value)| [key, value]);
                span(TL_VALUE_DICT, self.array(&mut items, depth)?, entries.len())
            }
            Value::Object(object) => object.0.0,
        })
    }

    fn array(&mut self, items: &mut dyn Iterator<Item = &'a Value>, depth: usize) -> Result<*const tl_value> {
        if depth >= MAX_DEPTH {
            return Err(invalid(format!("values nest more than {MAX_DEPTH} deep")));
        }
        let array = items.map(|item| self.lend(item, depth + 1)).collect::<Result<Vec<_>>>()?;
        let first = array.as_ptr();
        self.arrays.push(array);
        Ok(first)
    }
}

fn span<T>(tag: tl_value_tag, first: *const T, length: usize) -> tl_value {
    tl_value { tag, payload: tl_payload { span: tl_span { data: first.cast(), length } } }
}

/// Returns the value that a `tl_` function writes to its out-parameter, and frees the original.
///
/// # Safety
///
/// `call` must fill its parameter with a value that the caller owns, or fail.
pub unsafe fn owned_from(call: impl FnOnce(*mut tl_value) -> *mut tl_error) -> Result<Value> {
    read(&Owned(get(call)?).0)
}

/// Copies a value that the raw API made. Its tensors are shared.
///
/// # Safety
///
/// Everything that the value points to must be live.
pub unsafe fn read(raw: &tl_value) -> Result<Value> {
    unsafe fn each<T, Item>(raw: &tl_value, convert: impl Fn(&T) -> Result<Item>) -> Result<Vec<Item>> {
        slice(raw.payload.span.data.cast(), raw.payload.span.length).iter().map(convert).collect()
    }

    let payload = &raw.payload;
    let tensor =
        |handle: &*mut tl_tensor| if handle.is_null() { Ok(Value::None) } else { retain(*handle).map(Value::Tensor) };
    Ok(match raw.tag {
        TL_VALUE_NONE => Value::None,
        TL_VALUE_BOOL => Value::Bool(payload.boolean),
        TL_VALUE_INT => Value::Int(payload.integer),
        TL_VALUE_UINT => Value::UInt(payload.unsigned_integer),
        TL_VALUE_DOUBLE => Value::Double(payload.real),
        TL_VALUE_COMPLEX => Value::Complex(payload.complex_parts[0], payload.complex_parts[1]),
        TL_VALUE_STRING => Value::String(String::from_utf8_lossy(payload.span.as_slice()).into_owned()),
        TL_VALUE_BYTES => Value::Bytes(payload.span.as_slice().to_vec()),
        TL_VALUE_TENSOR => tensor(&payload.tensor)?,
        // A device that tch cannot name arrives as Python's name for it, so that a checkpoint with one still opens.
        TL_VALUE_DEVICE => match tch_device(payload.device) {
            Some(device) => Value::Device(device),
            None => {
                let name = get(|out| tl_device_to_string(payload.device, out))?;
                Value::String(consume(name, |name| String::from_utf8_lossy(name).into_owned()))
            }
        },
        TL_VALUE_BOOL_LIST => Value::List(each(raw, |item| Ok(Value::Bool(*item)))?),
        TL_VALUE_INT_LIST => Value::List(each(raw, |item| Ok(Value::Int(*item)))?),
        TL_VALUE_DOUBLE_LIST => Value::List(each(raw, |item| Ok(Value::Double(*item)))?),
        TL_VALUE_TENSOR_LIST => Value::List(each(raw, tensor)?),
        TL_VALUE_LIST => Value::List(each(raw, |item| read(item))?),
        TL_VALUE_TUPLE => Value::Tuple(each(raw, |item| read(item))?),
        TL_VALUE_DICT => Value::Dict(each(raw, |entry: &tl_entry| Ok((read(&entry.key)?, read(&entry.value)?)))?),
        TL_VALUE_OBJECT => Value::Object(Object(Owned(get(|out| tl_object_retain(payload.object, out))?))),
        _ => return Err(invalid("a generator or a stream cannot be received as a Value")),
    })
}
