//! libtorch's stable ABI, on whichever real libtorch the program gets. `ci/sweep-stable` runs one build on each release.

#![cfg(any(feature = "stable", feature = "torch", feature = "runtime-load"))]
// Every test hands the ABI live locals.
#![allow(clippy::undocumented_unsafe_blocks)]

mod calls;
mod kernels;
#[cfg(feature = "torch-api")]
mod shim;

use std::ffi::CStr;
use std::ptr::null_mut;
use tensorlink_sys::stable::*;

/// When libtorch is not linked, loads it first, so that the same tests can run.
#[cfg(not(any(feature = "stable", feature = "torch")))]
#[used]
#[unsafe(link_section = ".init_array")]
static LOAD: extern "C" fn() = {
    extern "C" fn load() {
        use tensorlink_sys::runtime::{Loader, Wish};
        let before = check(unsafe { aoti_torch_new_uninitialized_tensor(&mut null_mut()) }).unwrap_err();
        assert!(before.message().contains("call runtime::Loader::torch first"), "{before}");
        Loader::new(Wish::Cuda).torch().unwrap();
    }
    load
};

fn series() -> (u8, u8) {
    let [major, minor, ..] = unsafe { aoti_torch_abi_version() }.to_be_bytes();
    (major, minor)
}

fn value(value: impl StableValue) -> StableIValue {
    value.into_ivalue().unwrap()
}

fn call(name: &CStr, overload: &CStr, stack: &mut [StableIValue]) -> Result<(), Error> {
    check(unsafe { torch_call_dispatcher(name.as_ptr(), overload.as_ptr(), stack.as_mut_ptr(), TORCH_FEATURE_VERSION) })
}

fn tensor(values: &[f64]) -> AtenTensorHandle {
    let (mut tensor, mut data, size) = (null_mut(), null_mut(), values.len() as i64);
    unsafe {
        let (dtype, device) = (aoti_torch_dtype_float64(), aoti_torch_device_type_cpu());
        check(aoti_torch_empty_strided(1, &size, &1, dtype, device, 0, &mut tensor)).unwrap();
        check(torch_get_mutable_data_ptr(tensor, &mut data)).unwrap();
        data.cast::<f64>().copy_from(values.as_ptr(), values.len());
    }
    tensor
}

/// Returns the elements of a contiguous tensor, and frees it.
fn elements<T: Copy>(tensor: AtenTensorHandle) -> Vec<T> {
    let (mut data, mut count, mut dtype) = (std::ptr::null(), 0, 0);
    unsafe {
        check(aoti_torch_get_dtype(tensor, &mut dtype)).unwrap();
        assert_eq!(aoti_torch_dtype_element_size(dtype), size_of::<T>());
        check(torch_get_const_data_ptr(tensor, &mut data)).unwrap();
        check(aoti_torch_get_numel(tensor, &mut count)).unwrap();
        let elements = std::slice::from_raw_parts(data.cast(), count as usize).to_vec();
        check(aoti_torch_delete_tensor_object(tensor)).unwrap();
        elements
    }
}

fn result<T: Copy>(stack: &[StableIValue]) -> Vec<T> {
    elements(unsafe { AtenTensorHandle::from_ivalue(stack[0]) }.unwrap())
}
