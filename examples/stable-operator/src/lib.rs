//! An operator for PyTorch, in one wheel for every torch from 2.10 on. Build it with `maturin build --release`.

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use tensorlink_sys::stable::*;

const FILE: &CStr = c"src/lib.rs";

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// An owned handle, which is freed on every path out of the kernel.
struct Tensor(AtenTensorHandle);

impl Tensor {
    /// Gives the handle to a stack.
    fn into_ivalue(self) -> Result<StableIValue, Error> {
        std::mem::ManuallyDrop::new(self).0.into_ivalue()
    }

    /// Returns a copy whose elements are in row-major order.
    fn into_dense_copy(self) -> Result<Self, Error> {
        // SAFETY: the stack is that of `clone(Tensor self, *, MemoryFormat? memory_format) -> Tensor`.
        unsafe {
            let mut stack = [self.into_ivalue()?, Some(aoti_torch_memory_format_contiguous_format()).into_ivalue()?];
            check(torch_call_dispatcher(
                c"aten::clone".as_ptr(),
                c"".as_ptr(),
                stack.as_mut_ptr(),
                TORCH_FEATURE_VERSION,
            ))?;
            AtenTensorHandle::from_ivalue(stack[0]).map(Self)
        }
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        // SAFETY: the handle is owned.
        unsafe { aoti_torch_delete_tensor_object(self.0) };
    }
}

/// Returns `limit * tanh(x / limit)`.
fn softclip(x: Tensor, limit: f64) -> Outcome<Tensor> {
    assert!(limit > 0., "the limit must be positive, and is {limit}");
    let (result, limit) = (x.into_dense_copy()?, limit as f32);
    let (mut dtype, mut count, mut data) = (0, 0, null_mut());
    // SAFETY: the kernel is registered for the CPU, and nothing else has the new tensor's `count` elements.
    let elements: &mut [f32] = unsafe {
        check(aoti_torch_get_dtype(result.0, &mut dtype))?;
        if dtype != aoti_torch_dtype_float32() {
            return Err("softclip takes a tensor of float32".into());
        }
        check(aoti_torch_get_numel(result.0, &mut count))?;
        check(torch_get_mutable_data_ptr(result.0, &mut data))?;
        if count == 0 { &mut [] } else { std::slice::from_raw_parts_mut(data.cast(), count as usize) }
    };
    elements.iter_mut().for_each(|element| *element = limit * (*element / limit).tanh());
    Ok(result)
}

/// A panic must not unwind into libtorch. It is caught, and thrown as the C++ exception that Python understands.
unsafe extern "C-unwind" fn kernel(stack: *mut StableIValue, _inputs: u64, _outputs: u64) {
    // SAFETY: libtorch passes the two arguments of the schema, and takes the result from the first place.
    let outcome = std::panic::catch_unwind(|| -> Outcome<()> {
        unsafe {
            let x = Tensor(AtenTensorHandle::from_ivalue(*stack)?);
            *stack = softclip(x, f64::from_ivalue(*stack.add(1))?)?.into_ivalue()?;
        }
        Ok(())
    });
    let message = match outcome {
        Ok(Ok(())) => return,
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
            format!("softclip panicked: {}", text.unwrap_or_default())
        }
    };
    let message = CString::new(message).unwrap_or_default();
    // SAFETY: the strings are live, and this function's ABI lets the exception pass.
    unsafe { aoti_torch_check(false, c"softclip".as_ptr(), FILE.as_ptr(), line!(), message.as_ptr()) };
}

/// Defines the operator. The two libraries are never freed, since that would take it away again.
fn register() -> Result<(), Error> {
    let (name, mut schemas, mut kernels) = (c"softclip".as_ptr(), null_mut(), null_mut());
    // SAFETY: libtorch keeps the pointers to these strings, which are static.
    unsafe {
        check(aoti_torch_library_init_def(name, FILE.as_ptr(), line!(), &mut schemas))?;
        check(aoti_torch_library_def(schemas, c"softclip(Tensor x, float limit) -> Tensor".as_ptr()))?;
        check(aoti_torch_library_init_impl(name, c"CPU".as_ptr(), FILE.as_ptr(), line!(), &mut kernels))?;
        check(torch_library_impl(kernels, name, Some(kernel), TORCH_FEATURE_VERSION))
    }
}

#[pymodule]
fn _native(_: &Bound<PyModule>) -> PyResult<()> {
    register().map_err(|error| PyImportError::new_err(error.to_string()))
}
