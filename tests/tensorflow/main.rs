//! TensorFlow's C API, on whichever real TensorFlow the build finds.

#![cfg(any(feature = "tensorflow", feature = "runtime-load"))]
// Every test hands the API live locals.
#![allow(clippy::undocumented_unsafe_blocks)]

mod exports;
mod graphs;
mod plugins;
mod report;
mod strings;

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use tensorlink_sys::tensorflow::*;

fn loaded_series() -> Vec<u32> {
    let version = unsafe { CStr::from_ptr(TF_Version()) }.to_str().unwrap();
    version.split('.').take(2).map(|number| number.parse().unwrap()).collect()
}

fn tensor(values: &[f32]) -> *mut TF_Tensor {
    unsafe {
        let tensor = TF_AllocateTensor(TF_FLOAT, &(values.len() as i64), 1, size_of_val(values));
        TF_TensorData(tensor).cast::<f32>().copy_from(values.as_ptr(), values.len());
        tensor
    }
}

fn values<T: Clone>(tensor: *mut TF_Tensor) -> Vec<T> {
    unsafe { std::slice::from_raw_parts(TF_TensorData(tensor).cast(), TF_TensorElementCount(tensor) as usize) }.to_vec()
}

/// An eager context, which lasts as long as the process.
fn context() -> *mut TFE_Context {
    checked(|status| unsafe { TFE_NewContext(TFE_NewContextOptions(), status) }).unwrap()
}

/// The one result of an operation, run eagerly.
fn execute(name: &CStr, inputs: &[*mut TF_Tensor]) -> Result<*mut TF_Tensor, Error> {
    let (context, mut result) = (context(), null_mut());
    unsafe {
        let op = checked(|status| TFE_NewOp(context, name.as_ptr(), status))?;
        for input in inputs {
            let handle = checked(|status| TFE_NewTensorHandle(*input, status))?;
            checked(|status| TFE_OpAddInput(op, handle, status))?;
        }
        checked(|status| TFE_Execute(op, &mut result, &mut 1, status))?;
        checked(|status| TFE_TensorHandleResolve(result, status))
    }
}

/// When TensorFlow is not linked, loads it first, so that the same tests can run.
#[cfg(not(feature = "tensorflow"))]
#[used]
#[unsafe(link_section = ".init_array")]
static LOAD: extern "C" fn() = {
    extern "C" fn load() {
        use tensorlink_sys::runtime::{Loader, Wish};
        Loader::new(Wish::Cpu).tensorflow().unwrap();
    }
    load
};
