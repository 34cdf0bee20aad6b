//! A Python module whose function takes and returns a `torch.Tensor`, with no copy and with its gradient.
//!
//! Build it with `maturin build`, in an environment that has the torch which `pyproject.toml` names.

use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use tensorlink_sys::torch::*;

/// Borrows the handle of a `torch.Tensor`. The handle is valid while the tensor lives, and must not be freed.
fn borrow(tensor: &Bound<PyAny>) -> PyResult<*const tl_tensor> {
    let torch = tensor.py().import("torch")?;
    if !tensor.get_type().is_subclass(&torch.getattr("Tensor")?)? {
        return Err(PyTypeError::new_err(format!("expected a torch.Tensor, not {}", tensor.get_type().name()?)));
    }
    // Call the base class's getter directly, so that a subclass cannot override it.
    let getter = torch.getattr("_C")?.getattr("TensorBase")?.getattr("_cdata")?;
    let _plain = Plain::enter(&torch)?;
    Ok(getter.call_method1("__get__", (tensor,))?.extract::<usize>()? as *const tl_tensor)
}

/// A guard that disables `__torch_function__` overrides until it is dropped.
struct Plain<'py>(Bound<'py, PyAny>);

impl<'py> Plain<'py> {
    fn enter(torch: &Bound<'py, PyModule>) -> PyResult<Self> {
        let guard = torch.getattr("_C")?.call_method0("DisableTorchFunction")?;
        guard.call_method0("__enter__").map(|_| Self(guard))
    }
}

impl Drop for Plain<'_> {
    fn drop(&mut self) {
        let _ = self.0.call_method1("__exit__", ((), (), ()));
    }
}

/// Wraps a handle in a `torch.Tensor`.
///
/// # Safety
///
/// `handle` must be an owned tensor. This function takes ownership of it.
unsafe fn adopt(py: Python<'_>, handle: *mut tl_tensor) -> PyResult<Bound<'_, PyAny>> {
    let wrap =
        || py.import("torch")?.getattr("Tensor")?.call((), Some(&[("cdata", handle as usize)].into_py_dict(py)?));
    let tensor = wrap();
    // SAFETY: the caller passed ownership of `handle`, and Python has taken its own reference.
    unsafe { tl_tensor_free(handle) };
    tensor
}

/// Returns `tensor + tensor`.
#[pyfunction]
fn double<'py>(tensor: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let (handle, mut sum) = (borrow(tensor)?, std::ptr::null_mut());
    // SAFETY: `tensor` outlives the call, and the result is adopted once.
    unsafe {
        check(tl_tensor_add(handle, handle, &mut sum)).map_err(|error| PyRuntimeError::new_err(error.message()))?;
        adopt(tensor.py(), sum)
    }
}

#[pymodule]
fn twice(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(double, module)?)
}
