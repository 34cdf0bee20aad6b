//! Converts between tch's types and those of the raw API.

use crate::error::{advice_for_tch, get_with};
use crate::tensor::Tensor as Reference;
use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::path::Path;
use tch::{Device, Result, TchError, Tensor};
use tensorlink_sys::torch::*;

/// Each kind of the raw API's errors that a `TchError` keeps.
const KINDS: [(tl_error_code, ErrorKind); 8] = [
    (TL_ERROR_VALUE, ErrorKind::InvalidInput),
    (TL_ERROR_TYPE, ErrorKind::InvalidInput),
    (TL_ERROR_INDEX, ErrorKind::InvalidInput),
    (TL_ERROR_NOT_FOUND, ErrorKind::NotFound),
    (TL_ERROR_FILE, ErrorKind::InvalidData),
    (TL_ERROR_UNSUPPORTED, ErrorKind::Unsupported),
    (TL_ERROR_NOT_IMPLEMENTED, ErrorKind::Unsupported),
    (TL_ERROR_OUT_OF_MEMORY, ErrorKind::OutOfMemory),
];

#[cold]
pub fn to_tch(error: Error) -> TchError {
    let message = advice_for_tch(error.message());
    match KINDS.iter().find(|(code, _)| *code == error.kind()) {
        Some((_, kind)) => io::Error::new(*kind, message).into(),
        None => TchError::Torch(message),
    }
}

/// Converts an error for a callback to return to libtorch.
pub fn to_raw(error: TchError) -> *mut tl_error {
    let (code, message) = match error {
        TchError::Io(error) => {
            (KINDS.iter().find(|(_, kind)| *kind == error.kind()).map(|(code, _)| *code), error.to_string())
        }
        TchError::Torch(message) => (None, message),
        other => (None, other.to_string()),
    };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // SAFETY: the call copies the message.
    unsafe { tl_error_new(code.unwrap_or(TL_ERROR_OTHER), message.as_ptr()) }
}

pub fn invalid(message: impl Into<String>) -> TchError {
    io::Error::new(ErrorKind::InvalidInput, message.into()).into()
}

/// Converts an error of this crate's own calls.
#[cold]
pub fn from_own(error: crate::error::Error) -> TchError {
    TchError::Torch(error.to_string())
}

/// Converts what a `tl_` function returned.
///
/// # Safety
///
/// `error` must be null, or an error that the caller owns.
#[inline]
pub unsafe fn done(error: *mut tl_error) -> Result<()> {
    check(error).map_err(to_tch)
}

/// Calls a `tl_` function, and returns what it wrote to its out-parameter.
///
/// # Safety
///
/// `call` must fill its parameter, or return an error that the caller owns.
#[inline(always)]
pub unsafe fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T> {
    get_with(call, done)
}

/// Returns the handle that a tensor holds, which stays valid while the tensor lives.
#[inline]
pub fn handle(tensor: &Tensor) -> *mut tl_tensor {
    // SAFETY: this crate makes each box that a tensor of tch points to.
    unsafe { (*tensor.as_ptr().cast::<Reference>()).0 }
}

#[inline]
pub fn wrap(reference: Reference) -> Result<Tensor> {
    // SAFETY: the new tensor owns the box, which tch frees through this crate.
    unsafe { reference.into_box().map(|place| Tensor::from_ptr(place)).map_err(from_own) }
}

/// Takes ownership of a handle. Null becomes an undefined tensor.
///
/// # Safety
///
/// The handle must be null, or a reference that the caller owns.
#[inline]
pub unsafe fn adopt(handle: *mut tl_tensor) -> Result<Tensor> {
    wrap(Reference::adopt(handle).map_err(from_own)?)
}

/// Returns a tensor with a new reference to a handle. Null becomes an undefined tensor.
///
/// # Safety
///
/// The handle must be null or live.
#[inline]
pub unsafe fn retain(handle: *mut tl_tensor) -> Result<Tensor> {
    wrap(Reference::retain(handle).map_err(from_own)?)
}

pub fn raw_device(device: Device) -> Result<tl_device> {
    let (kind, index) = match device {
        Device::Cpu => (TL_DEVICE_CPU, -1),
        Device::Cuda(index) => (TL_DEVICE_CUDA, index.try_into().unwrap_or(i32::MAX)),
        Device::Mps => (TL_DEVICE_MPS, -1),
        Device::Vulkan => (TL_DEVICE_VULKAN, -1),
        // A later tch may have more.
        #[allow(unreachable_patterns)]
        other => return Err(invalid(format!("this release of tensorlink-tch does not know the device {other:?}"))),
    };
    Ok(tl_device { kind, index })
}

/// Returns `None` for a device that tch cannot name. A GPU without an index is the first.
pub fn tch_device(device: tl_device) -> Option<Device> {
    match device.kind {
        TL_DEVICE_CPU => Some(Device::Cpu),
        TL_DEVICE_CUDA => Some(Device::Cuda(device.index.try_into().unwrap_or(0))),
        TL_DEVICE_MPS => Some(Device::Mps),
        TL_DEVICE_VULKAN => Some(Device::Vulkan),
        _ => None,
    }
}

pub fn c_path(path: &Path) -> Result<CString> {
    Ok(CString::new(path.as_os_str().as_encoded_bytes())?)
}

/// Runs a closure when it is dropped, and so also when a scope's body panics.
pub struct OnExit<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
