//! Counts the registered kernels by device type, which the C API returns only as a protocol buffer.
//!
//! The two fields needed are decoded by hand, since a protobuf crate would double every user's build time.

use super::bindings::*;
use super::error::{Error, checked};
use std::collections::BTreeMap;
use std::ffi::CStr;

/// The field numbers of `KernelList.kernel` and `KernelDef.device_type`.
const KERNEL: u64 = 1;
const DEVICE_TYPE: u64 = 2;

/// Returns the number of kernels for each device type, for one operation or for all.
pub(super) fn count(operation: Option<&CStr>) -> Result<BTreeMap<String, usize>, Error> {
    let mut counts = BTreeMap::new();
    // SAFETY: a successful call returns an owned buffer of its stated length, which is read before it is freed.
    unsafe {
        let buffer = checked(|status| match operation {
            Some(name) => TF_GetRegisteredKernelsForOp(name.as_ptr(), status),
            None => TF_GetAllRegisteredKernels(status),
        })?;
        let TF_Buffer { data, length, .. } = *buffer;
        let list = if length == 0 { &[] } else { std::slice::from_raw_parts(data.cast(), length) };
        for name in field(list, KERNEL).flat_map(|kernel| field(kernel, DEVICE_TYPE)) {
            *counts.entry(String::from_utf8_lossy(name).into_owned()).or_default() += 1;
        }
        TF_DeleteBuffer(buffer);
    }
    Ok(counts)
}

/// Returns each value of the length-delimited field (a string or a message) that has this number.
fn field(mut message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            let key = varint(&mut message)?;
            let length = match key & 7 {
                0 => varint(&mut message).map(|_| 0)?,
                1 => 8,
                2 => usize::try_from(varint(&mut message)?).ok()?,
                _ => 4,
            };
            let value = message.split_off(..length)?;
            if key == number << 3 | 2 {
                return Some(value);
            }
        }
    })
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| byte & 0x80 == 0)?)?;
    Some(digits.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)))
}
