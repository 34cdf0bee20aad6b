//! Passes tensors to and from Python, for pyo3-tch. The caller holds the interpreter's lock.
//!
//! This goes through Python's stable ABI and the module `torch`, so that nothing needs libtorch_python or its headers.

use crate::error::Result;
use crate::tensor::Tensor;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

#[allow(non_camel_case_types)]
pub type C_pyobject = c_void;

unsafe extern "C" {
    fn PyCapsule_New(pointer: *mut c_void, name: *const c_char, destructor: *const c_void) -> *mut C_pyobject;
    fn PyErr_Clear();
    fn PyImport_ImportModule(name: *const c_char) -> *mut C_pyobject;
    fn PyLong_AsVoidPtr(number: *mut C_pyobject) -> *mut c_void;
    fn PyObject_CallFunctionObjArgs(function: *mut C_pyobject, ...) -> *mut C_pyobject;
    fn PyObject_GetAttrString(object: *mut C_pyobject, name: *const c_char) -> *mut C_pyobject;
    fn PyObject_IsInstance(object: *mut C_pyobject, class: *mut C_pyobject) -> c_int;
    fn Py_DecRef(object: *mut C_pyobject);
}

/// An owned reference to a Python object.
struct Object(*mut C_pyobject);

impl Object {
    /// Takes the result of a call of Python, which is null if that call raised an exception.
    unsafe fn new(result: *mut C_pyobject, action: &str) -> Result<Self> {
        if result.is_null() {
            PyErr_Clear();
            return Err(format!("Python could not {action}").into());
        }
        Ok(Self(result))
    }

    unsafe fn of_module(module: &CStr, name: &CStr) -> Result<Self> {
        let module = Self::new(PyImport_ImportModule(module.as_ptr()), "import torch")?;
        Self::new(PyObject_GetAttrString(module.0, name.as_ptr()), "find a part of torch")
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: `self` owns the reference.
        unsafe { Py_DecRef(self.0) }
    }
}

pub unsafe fn thp_variable_check(object: *mut C_pyobject) -> Result<bool> {
    let verdict = PyObject_IsInstance(object, Object::of_module(c"torch", c"Tensor")?.0);
    if verdict < 0 {
        PyErr_Clear();
    }
    Ok(verdict == 1)
}

pub unsafe fn thp_variable_unpack(object: *mut C_pyobject) -> Result<Tensor> {
    let address = Object::new(PyObject_GetAttrString(object, c"_cdata".as_ptr()), "find the tensor's address")?;
    let handle = PyLong_AsVoidPtr(address.0);
    if handle.is_null() {
        PyErr_Clear();
        return Err("the Python object only looks like a tensor".into());
    }
    Tensor::retain(handle.cast())
}

/// An undefined tensor becomes `None`.
pub unsafe fn thp_variable_wrap(tensor: &Tensor) -> Result<*mut C_pyobject> {
    let wrapped = if super::at_defined(tensor)? {
        let wrap = Object::of_module(c"torch._C", c"_wrap_tensor_impl")?;
        let capsule = Object::new(PyCapsule_New(tensor.0.cast(), ptr::null(), ptr::null()), "make a capsule")?;
        Object::new(PyObject_CallFunctionObjArgs(wrap.0, capsule.0, ptr::null_mut::<c_void>()), "wrap the tensor")?
    } else {
        Object::of_module(c"builtins", c"None")?
    };
    Ok(std::mem::ManuallyDrop::new(wrapped).0)
}
