//! Converts values to and from `StableIValue`, as `torch/csrc/stable/stableivalue_conversions.h` lays them out.

use super::*;
use std::ptr::null_mut;

/// A type that an operator's stack can hold.
///
/// | In a schema | In Rust |
/// |---|---|
/// | `Tensor` | [`AtenTensorHandle`] |
/// | `int` and `SymInt` | `i64` |
/// | `float`, `bool` and `str` | `f64`, `bool` and `String` |
/// | `ScalarType`, `Layout` and `MemoryFormat` | `i32`, from a function such as [`aoti_torch_dtype_float32`] |
/// | `Device` | [`Device`] |
/// | `Generator`, from 2.13 on | [`AtenGeneratorHandle`] |
/// | `T?` and `T[]` | `Option<T>` and `Vec<T>` |
///
/// The ABI has no `Scalar`, so an operator that takes one, such as `aten::add`, cannot be called through a stack.
/// Ownership moves with a value: a call takes its arguments, and the caller owns the results.
pub trait StableValue: Sized {
    /// Returns a value for a stack, which owns any handle in `self`. Fails if libtorch cannot allocate it.
    fn into_ivalue(self) -> Result<StableIValue, Error>;

    /// Takes a value out of a stack, and frees the list, string or optional that held it.
    ///
    /// # Safety
    ///
    /// `value` must be of this type, and must not be used again.
    unsafe fn from_ivalue(value: StableIValue) -> Result<Self, Error>;
}

/// A device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device {
    /// The result of a function such as [`aoti_torch_device_type_cpu`].
    pub device_type: i32,
    /// The device's number, or -1 for the current one.
    pub index: i32,
}

/// Implements the trait for types that fit into the value itself.
macro_rules! in_place {
    ($($kind:ty: $into:expr, $from:expr;)*) => {$(
        impl StableValue for $kind {
            #[inline]
            fn into_ivalue(self) -> Result<StableIValue, Error> {
                let into: fn(Self) -> StableIValue = $into;
                Ok(into(self))
            }

            #[inline]
            unsafe fn from_ivalue(value: StableIValue) -> Result<Self, Error> {
                let from: fn(StableIValue) -> Self = $from;
                Ok(from(value))
            }
        }
    )*};
}

in_place! {
    bool: u64::from, |value| value as u8 != 0;
    i32: |code| code.cast_unsigned().into(), |value| value as i32;
    i64: i64::cast_unsigned, u64::cast_signed;
    f64: f64::to_bits, f64::from_bits;
    AtenTensorHandle: |handle| handle as u64, |value| value as Self;
    AtenGeneratorHandle: |handle| handle as u64, |value| value as Self;
    Device:
        |device| u64::from(device.device_type.cast_unsigned()) << 32 | u64::from(device.index.cast_unsigned()),
        |value| Device { device_type: (value >> 32) as i32, index: value as i32 };
}

impl StableValue for String {
    fn into_ivalue(self) -> Result<StableIValue, Error> {
        let mut handle = null_mut();
        // SAFETY: the call copies the string's bytes.
        check(unsafe { torch_new_string_handle(self.as_ptr().cast(), self.len(), &mut handle) })?;
        Ok(handle as u64)
    }

    unsafe fn from_ivalue(value: StableIValue) -> Result<Self, Error> {
        let (handle, mut data, mut length) = (value as StringHandle, std::ptr::null(), 0);
        // SAFETY: the caller gives up the handle, whose bytes are copied before it is freed.
        let bytes = unsafe {
            check(torch_string_c_str(handle, &mut data))?;
            check(torch_string_length(handle, &mut length))?;
            let bytes = std::slice::from_raw_parts(data.cast::<u8>(), length).to_vec();
            check(torch_delete_string(handle))?;
            bytes
        };
        String::from_utf8(bytes).map_err(|error| Error(format!("a string from libtorch is not UTF-8: {error}")))
    }
}

impl<T: StableValue> StableValue for Vec<T> {
    fn into_ivalue(self) -> Result<StableIValue, Error> {
        let mut list = null_mut();
        // SAFETY: the list is live from the first call on.
        unsafe {
            check(torch_new_list_reserve_size(self.len(), &mut list))?;
            self.into_iter().try_for_each(|item| check(torch_list_push_back(list, item.into_ivalue()?)))?;
        }
        Ok(list as u64)
    }

    unsafe fn from_ivalue(value: StableIValue) -> Result<Self, Error> {
        let (list, mut length) = (value as StableListHandle, 0);
        // SAFETY: the caller gives up the list. Each item is taken once, and freeing the list leaves the items alone.
        unsafe {
            check(torch_list_size(list, &mut length))?;
            let item = |index| {
                let mut item = 0;
                check(torch_list_get_item(list, index, &mut item))?;
                T::from_ivalue(item)
            };
            // Every item is taken before an error is returned, so that none is left behind.
            let items: Vec<_> = (0..length).map(item).collect();
            check(torch_delete_list(list))?;
            items.into_iter().collect()
        }
    }
}

/// An optional is null, or points at its value.
impl<T: StableValue> StableValue for Option<T> {
    fn into_ivalue(self) -> Result<StableIValue, Error> {
        let Some(inner) = self else { return Ok(0) };
        let value = inner.into_ivalue()?;
        let place = heap::allocate()?;
        // SAFETY: the place is new, and has room for one value.
        unsafe { place.write(value) };
        Ok(place as u64)
    }

    unsafe fn from_ivalue(value: StableIValue) -> Result<Self, Error> {
        let place = value as *mut StableIValue;
        if place.is_null() {
            return Ok(None);
        }
        // SAFETY: the caller gives up the place and the value in it.
        unsafe {
            let inner = place.read();
            heap::free(place)?;
            T::from_ivalue(inner).map(Some)
        }
    }
}
