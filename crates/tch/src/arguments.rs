//! Converts the parameters of torch-sys's operator functions. The derived functions call these by name.

// Which of them are used depends on the release of torch-sys.
#![allow(dead_code)]

use crate::convert::{Take, slice};
use crate::tensor::Tensor;
use std::ffi::c_int;
use tensorlink_sys::torch::*;
use torch_sys::{C_scalar, C_tensor};

pub const DEFAULT: tl_value = tl_value::DEFAULT;

#[inline]
pub unsafe fn tensor(raw: *mut C_tensor) -> tl_value {
    if raw.is_null() { tl_value::NONE } else { <&Tensor>::take(raw).value() }
}

#[inline]
pub unsafe fn scalar(raw: *mut C_scalar) -> tl_value {
    *<&tl_value>::take(raw)
}

#[inline]
pub fn boolean(raw: c_int) -> tl_value {
    tl_value::bool(raw != 0)
}

/// Converts a dtype or a layout. A negative number stands for None.
#[inline]
pub fn constant(raw: impl Into<i64>) -> tl_value {
    let raw = raw.into();
    optional_int(raw, (raw < 0).into())
}

/// Converts tch's number for a device. Whether the device exists is checked when it is used.
///
/// This repeats `tl_device_from_tch`, because a call of that would slow down every operator that makes a tensor.
#[inline]
pub fn to_device(raw: c_int) -> tl_device {
    let kind = match raw {
        0.. => TL_DEVICE_CUDA,
        -2 => TL_DEVICE_MPS,
        -3 => TL_DEVICE_VULKAN,
        _ => TL_DEVICE_CPU,
    };
    tl_device { kind, index: raw.max(-1) }
}

#[inline]
pub fn device(raw: c_int) -> tl_value {
    tl_value::device(to_device(raw))
}

#[inline]
pub fn optional_int(number: i64, is_null: i8) -> tl_value {
    tl_value { tag: if is_null == 0 { TL_VALUE_INT } else { TL_VALUE_NONE }, ..tl_value::int(number) }
}

#[inline]
pub fn optional_double(number: f64, is_null: i8) -> tl_value {
    tl_value { tag: if is_null == 0 { TL_VALUE_DOUBLE } else { TL_VALUE_NONE }, ..tl_value::double(number) }
}

/// A null array stands for None.
#[inline]
fn span<T>(tag: tl_value_tag, first: *const T, length: c_int) -> tl_value {
    let span = tl_span { data: first.cast(), length: length as usize };
    tl_value { tag: if first.is_null() { TL_VALUE_NONE } else { tag }, payload: tl_payload { span } }
}

#[inline]
pub fn string(first: *const u8, length: c_int) -> tl_value {
    span(TL_VALUE_STRING, first, length)
}

#[inline]
pub fn ints(first: *const i64, length: c_int) -> tl_value {
    span(TL_VALUE_INT_LIST, first, length)
}

#[inline]
pub fn doubles(first: *const f64, length: c_int) -> tl_value {
    span(TL_VALUE_DOUBLE_LIST, first, length)
}

/// Returns the handles of an array of tensors, which it borrows. A null tensor stays null.
#[inline(never)]
pub unsafe fn handles(first: *const *mut C_tensor, length: c_int) -> Vec<*mut tl_tensor> {
    let handle = |raw: &*mut C_tensor| if raw.is_null() { std::ptr::null_mut() } else { <&Tensor>::take(*raw).0 };
    slice(first, length).iter().map(handle).collect()
}
