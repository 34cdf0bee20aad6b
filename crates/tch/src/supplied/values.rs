//! The values that TorchScript takes and returns.

use crate::arguments;
use crate::convert::{Take, fill, slice};
use crate::error::Result;
use crate::tensor::Tensor;
use crate::value::{Value, payload};
use std::ffi::{CStr, c_char, c_int};
use tensorlink_sys::torch::*;
use torch_sys::{C_tensor, CIValue};

/// Returns an array of values as arguments, which borrow them.
pub(super) unsafe fn raw_values(first: *const *mut CIValue, count: c_int) -> Vec<tl_value> {
    slice(first, count).iter().map(|value| <&Value>::take(*value).raw).collect()
}

/// Returns a container that shares what its items point to.
fn container(items: Vec<Value>, make: impl FnOnce(&[tl_value]) -> tl_value) -> Value {
    let raw: Vec<_> = items.iter().map(|item| item.raw).collect();
    Value::kept_by((raw, items), |(raw, _)| make(raw))
}

unsafe fn cloned(first: *const *mut CIValue, count: c_int) -> Vec<Value> {
    slice(first, count).iter().map(|value| <&Value>::take(*value).clone()).collect()
}

pub fn ati_none() -> Result<Value> {
    Ok(Value::plain(tl_value::NONE))
}

pub fn ati_bool(boolean: bool) -> Result<Value> {
    Ok(Value::plain(tl_value::bool(boolean)))
}

pub fn ati_int(number: i64) -> Result<Value> {
    Ok(Value::plain(tl_value::int(number)))
}

pub fn ati_double(number: f64) -> Result<Value> {
    Ok(Value::plain(tl_value::double(number)))
}

pub fn ati_device(device: c_int) -> Result<Value> {
    Ok(Value::plain(arguments::device(device)))
}

pub unsafe fn ati_tensor(tensor: &Tensor) -> Result<Value> {
    Ok(Value::kept_by(Tensor::retain(tensor.0)?, Tensor::value))
}

pub fn ati_string(text: &CStr) -> Result<Value> {
    Ok(Value::kept_by(text.to_str()?.to_owned(), |text| tl_value::string(text)))
}

pub unsafe fn ati_tuple(first: *const *mut CIValue, count: c_int) -> Result<Value> {
    Ok(container(cloned(first, count), tl_value::tuple))
}

pub unsafe fn ati_generic_list(first: *const *mut CIValue, count: c_int) -> Result<Value> {
    Ok(container(cloned(first, count), tl_value::list))
}

/// Keys and values alternate, as they do in an array of `tl_entry`.
pub unsafe fn ati_generic_dict(first: *const *mut CIValue, count: c_int) -> Result<Value> {
    Ok(container(cloned(first, 2 * count), |raw| tl_value::dict(slice(raw.as_ptr().cast(), raw.len() / 2))))
}

pub unsafe fn ati_int_list(first: *const i64, count: c_int) -> Result<Value> {
    Ok(Value::kept_by(slice(first, count).to_vec(), |items| tl_value::int_list(items)))
}

pub unsafe fn ati_double_list(first: *const f64, count: c_int) -> Result<Value> {
    Ok(Value::kept_by(slice(first, count).to_vec(), |items| tl_value::double_list(items)))
}

pub unsafe fn ati_bool_list(first: *const c_char, count: c_int) -> Result<Value> {
    let items: Vec<_> = slice(first, count).iter().map(|item| *item != 0).collect();
    Ok(Value::kept_by(items, |items| tl_value::bool_list(items)))
}

pub unsafe fn ati_string_list(first: *const *const c_char, count: c_int) -> Result<Value> {
    let items = slice(first, count).iter().map(|text| ati_string(CStr::from_ptr(*text)));
    Ok(container(items.collect::<Result<_>>()?, tl_value::list))
}

pub unsafe fn ati_tensor_list(first: *const *mut C_tensor, count: c_int) -> Result<Value> {
    let items = arguments::handles(first, count).into_iter().map(|handle| Tensor::retain(handle));
    let items = items.collect::<Result<Vec<_>>>()?;
    Ok(Value::kept_by(items, |items| tl_value::tensor_list(slice(items.as_ptr().cast(), items.len()))))
}

pub fn ati_clone(value: &Value) -> Result<Value> {
    Ok(value.clone())
}

pub fn ati_free(_: Option<Box<Value>>) -> Result {
    Ok(())
}

/// Returns tch's number for the value's type.
pub fn ati_tag(value: &Value) -> Result<c_int> {
    Ok(match value.raw.tag {
        TL_VALUE_NONE => 0,
        TL_VALUE_TENSOR => 1,
        TL_VALUE_DOUBLE => 2,
        TL_VALUE_INT => 3,
        TL_VALUE_BOOL => 4,
        TL_VALUE_TUPLE => 5,
        TL_VALUE_INT_LIST => 6,
        TL_VALUE_DOUBLE_LIST => 7,
        TL_VALUE_BOOL_LIST => 8,
        TL_VALUE_STRING => 9,
        TL_VALUE_TENSOR_LIST => 10,
        TL_VALUE_LIST => 12,
        TL_VALUE_DICT => 13,
        TL_VALUE_OBJECT => 14,
        _ => return Err("tch cannot receive a device, a complex number, a generator or a stream".into()),
    })
}

pub unsafe fn ati_to_int(value: &Value) -> Result<i64> {
    Ok(payload(&value.raw, TL_VALUE_INT, "an int")?.integer)
}

pub unsafe fn ati_to_bool(value: &Value) -> Result<bool> {
    Ok(payload(&value.raw, TL_VALUE_BOOL, "a bool")?.boolean)
}

pub unsafe fn ati_to_double(value: &Value) -> Result<f64> {
    Ok(payload(&value.raw, TL_VALUE_DOUBLE, "a float")?.real)
}

pub unsafe fn ati_to_tensor(value: &Value) -> Result<Tensor> {
    Tensor::retain(payload(&value.raw, TL_VALUE_TENSOR, "a tensor")?.tensor)
}

unsafe fn items<'a, T>(value: &'a Value, tag: tl_value_tag, what: &str) -> Result<&'a [T]> {
    Ok(payload(&value.raw, tag, what)?.span.as_slice())
}

pub unsafe fn ati_to_string(value: &Value) -> Result<String> {
    Ok(String::from_utf8_lossy(items(value, TL_VALUE_STRING, "a string")?).into_owned())
}

pub unsafe fn ati_length(value: &Value) -> Result<c_int> {
    match value.raw.tag {
        TL_VALUE_STRING | TL_VALUE_BOOL_LIST..=TL_VALUE_DICT => Ok(value.raw.payload.span.length.try_into()?),
        _ => Err("the value has no length".into()),
    }
}

pub unsafe fn ati_tuple_length(value: &Value) -> Result<c_int> {
    Ok(items::<tl_value>(value, TL_VALUE_TUPLE, "a tuple")?.len().try_into()?)
}

pub unsafe fn ati_to_tuple(value: &Value, out: *mut *mut CIValue, count: c_int) -> Result {
    fill(out, count, value.parts(items(value, TL_VALUE_TUPLE, "a tuple")?)?)
}

pub unsafe fn ati_to_generic_list(value: &Value, out: *mut *mut CIValue, count: c_int) -> Result {
    fill(out, count, value.parts(items(value, TL_VALUE_LIST, "a list")?)?)
}

pub unsafe fn ati_to_generic_dict(value: &Value, out: *mut *mut CIValue, count: c_int) -> Result {
    let entries = items::<tl_entry>(value, TL_VALUE_DICT, "a dict")?;
    fill(out, 2 * count, value.parts(slice(entries.as_ptr().cast(), 2 * entries.len()))?)
}

pub unsafe fn ati_to_int_list(value: &Value, out: *mut i64, count: c_int) -> Result {
    fill(out, count, items::<i64>(value, TL_VALUE_INT_LIST, "a list of ints")?.to_vec())
}

pub unsafe fn ati_to_double_list(value: &Value, out: *mut f64, count: c_int) -> Result {
    fill(out, count, items::<f64>(value, TL_VALUE_DOUBLE_LIST, "a list of floats")?.to_vec())
}

pub unsafe fn ati_to_bool_list(value: &Value, out: *mut c_char, count: c_int) -> Result {
    fill(out, count, items::<c_char>(value, TL_VALUE_BOOL_LIST, "a list of bools")?.to_vec())
}

pub unsafe fn ati_to_tensor_list(value: &Value, out: *mut *mut C_tensor, count: c_int) -> Result {
    let handles = items(value, TL_VALUE_TENSOR_LIST, "a list of tensors")?;
    fill(out, count, handles.iter().map(|handle| Tensor::retain(*handle)).collect::<Result<_>>()?)
}

pub unsafe fn ati_object_method_(
    value: &Value,
    name: &CStr,
    first: *const *mut CIValue,
    count: c_int,
) -> Result<Value> {
    let (object, arguments) = (payload(&value.raw, TL_VALUE_OBJECT, "an object")?.object, raw_values(first, count));
    Value::from_call(|out| tl_object_call(object, name.as_ptr(), arguments.as_ptr(), arguments.len(), out))
}

pub unsafe fn ati_object_getattr_(value: &Value, name: &CStr) -> Result<Value> {
    let object = payload(&value.raw, TL_VALUE_OBJECT, "an object")?.object;
    Value::from_call(|out| tl_object_attribute(object, name.as_ptr(), out))
}
