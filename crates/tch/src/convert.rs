//! Converts between the types of torch-sys's declarations and this crate's own.
//!
//! # Safety
//!
//! Every unsafe function of this crate has the contract of torch-sys's functions. A handle is one that these functions
//! returned and that is not yet freed, a string ends in NUL, and an array is as long as its stated length.

use crate::error::Result;
use std::ffi::{CStr, c_char, c_int};
use tensorlink_sys::torch::{tl_string, tl_string_data, tl_string_free, tl_string_length, tl_value};

/// A parameter, which is made from the `Raw` that torch-sys passes.
pub trait Take<Raw> {
    unsafe fn take(raw: Raw) -> Self;
}

/// A result, which becomes the `Raw` that torch-sys expects.
pub trait Give<Raw> {
    unsafe fn give(self) -> Result<Raw>;
}

impl<T> Take<T> for T {
    unsafe fn take(raw: T) -> T {
        raw
    }
}

impl<T> Give<T> for T {
    unsafe fn give(self) -> Result<T> {
        Ok(self)
    }
}

impl Take<c_int> for bool {
    unsafe fn take(raw: c_int) -> bool {
        raw != 0
    }
}

impl Give<c_int> for bool {
    unsafe fn give(self) -> Result<c_int> {
        Ok(self.into())
    }
}

impl Take<*const c_char> for &CStr {
    unsafe fn take(raw: *const c_char) -> Self {
        CStr::from_ptr(raw)
    }
}

impl Give<*mut c_char> for String {
    unsafe fn give(self) -> Result<*mut c_char> {
        let copy = allocate::<u8>(self.len() + 1)?;
        copy.copy_from_nonoverlapping(self.as_ptr(), self.len());
        copy.add(self.len()).write(0);
        Ok(copy.cast())
    }
}

/// Makes a handle of torch-sys a `Box` of one of this crate's types.
macro_rules! boxed {
    ($handle:ty: $own:ty) => {
        impl $crate::convert::Take<*mut $handle> for &$own {
            unsafe fn take(raw: *mut $handle) -> Self {
                &*raw.cast()
            }
        }

        impl $crate::convert::Take<*mut $handle> for &mut $own {
            unsafe fn take(raw: *mut $handle) -> Self {
                &mut *raw.cast()
            }
        }

        impl $crate::convert::Take<*mut $handle> for Option<Box<$own>> {
            unsafe fn take(raw: *mut $handle) -> Self {
                (!raw.is_null()).then(|| Box::from_raw(raw.cast()))
            }
        }

        impl $crate::convert::Give<*mut $handle> for $own {
            unsafe fn give(self) -> Result<*mut $handle> {
                Ok(Box::into_raw(Box::new(self)).cast())
            }
        }
    };
}
pub(crate) use boxed;

boxed!(torch_sys::C_scalar: tl_value);

/// Returns room for `count` items, which the caller frees with `free`.
#[inline]
pub unsafe fn allocate<T>(count: usize) -> Result<*mut T> {
    let place = libc::malloc(count * size_of::<T>());
    if place.is_null() { Err("out of memory".into()) } else { Ok(place.cast()) }
}

/// Returns an array as a slice. An empty array may be null.
pub unsafe fn slice<'a, T>(first: *const T, length: impl TryInto<usize>) -> &'a [T] {
    match length.try_into() {
        Ok(length @ 1..) => std::slice::from_raw_parts(first, length),
        _ => &[],
    }
}

/// Fills the array of `length` results that tch has left room for. Fails if there are more or fewer.
pub unsafe fn fill<T: Give<Raw>, Raw>(out: *mut Raw, length: impl TryInto<usize>, items: Vec<T>) -> Result {
    if length.try_into().ok() != Some(items.len()) {
        return Err(format!("tch has no room for exactly {} results", items.len()).into());
    }
    for (index, item) in items.into_iter().enumerate() {
        out.add(index).write(item.give()?);
    }
    Ok(())
}

/// Runs `read` on the bytes of an owned string, and frees the string.
pub unsafe fn consume<T>(string: *mut tl_string, read: impl FnOnce(&[u8]) -> T) -> T {
    let result = read(slice(tl_string_data(string).cast(), tl_string_length(string)));
    tl_string_free(string);
    result
}
