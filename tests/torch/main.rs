//! The C ABI, on whichever real libtorch the build finds.

#![cfg(feature = "torch")]
// Every test hands the ABI live locals, or nulls on purpose.
#![allow(clippy::undocumented_unsafe_blocks)]

mod backend;
mod device;
mod exports;
mod tensor;

use std::ffi::CStr;
use tensorlink_sys::torch::*;

/// What a call stores in its out-parameter.
fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T, Error> {
    let mut out = std::mem::MaybeUninit::uninit();
    unsafe { check(call(out.as_mut_ptr())).map(|()| out.assume_init()) }
}

fn device(text: &CStr) -> Result<tl_device, Error> {
    get(|out| unsafe { tl_device_parse(text.as_ptr(), out) })
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, kind: tl_error_code, part: &str) {
    let error = result.err().expect("the call succeeded");
    assert!(error.kind() == kind && error.message().contains(part), "kind {}: {error}", error.kind());
}
