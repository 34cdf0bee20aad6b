//! What the test programs share. Each uses a part of it.

#![allow(dead_code)]

#[cfg(all(feature = "ops", feature = "jit"))]
pub mod calls;

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use tensorlink_sys::torch::*;

pub const CPU: tl_device = tl_device { kind: TL_DEVICE_CPU, index: -1 };

/// What a call stores in its out-parameter.
pub fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T, Error> {
    let mut out = std::mem::MaybeUninit::uninit();
    unsafe { check(call(out.as_mut_ptr())).map(|()| out.assume_init()) }
}

/// The bytes of the string that a call gives.
pub fn get_bytes(call: impl FnOnce(*mut *mut tl_string) -> *mut tl_error) -> Result<Vec<u8>, Error> {
    get(call).map(|string| unsafe {
        let bytes = std::slice::from_raw_parts(tl_string_data(string).cast(), tl_string_length(string)).to_vec();
        tl_string_free(string);
        bytes
    })
}

pub fn get_text(call: impl FnOnce(*mut *mut tl_string) -> *mut tl_error) -> Result<String, Error> {
    get_bytes(call).map(|bytes| String::from_utf8(bytes).unwrap())
}

pub fn text(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().to_owned()
}

pub fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap()
}

pub fn device(text: &CStr) -> Result<tl_device, Error> {
    get(|out| unsafe { tl_device_parse(text.as_ptr(), out) })
}

pub fn is_at_least(major: u32, minor: u32) -> bool {
    let version = text(unsafe { tl_built_version() });
    version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>() >= vec![major, minor]
}

pub fn is_static() -> bool {
    !text(unsafe { tl_built_static_groups() }).is_empty()
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, Error>, kind: tl_error_code, part: &str) {
    let error = result.err().expect("the call succeeded");
    assert!(error.kind() == kind && error.message().contains(part), "kind {}: {error}", error.kind());
}

pub struct Tensor(pub *mut tl_tensor);

impl Tensor {
    pub fn new(bytes: &[u8], dtype: tl_dtype, sizes: &[i64]) -> Result<Self, Error> {
        get(|out| unsafe {
            tl_tensor_from_data(bytes.as_ptr().cast(), bytes.len(), dtype, sizes.as_ptr(), sizes.len(), out)
        })
        .map(Self)
    }

    pub fn floats(values: &[f32], sizes: &[i64]) -> Self {
        Self::new(&bytes(values), TL_DTYPE_FLOAT32, sizes).unwrap()
    }

    pub fn to(&self, device: tl_device) -> Result<Self, Error> {
        get(|out| unsafe { tl_tensor_to_device(self.0, device, out) }).map(Self)
    }

    pub fn read(&self, capacity: usize) -> Result<Vec<u8>, Error> {
        let mut data = vec![0; capacity];
        unsafe { check(tl_tensor_copy_data(self.0, data.as_mut_ptr().cast(), capacity)) }.map(|()| data)
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        unsafe { tl_tensor_free(self.0) }
    }
}

pub fn bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_ne_bytes()).collect()
}
