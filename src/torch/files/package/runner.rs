//! Owners of the loaded library of a package, and of libtorch's runners for it.

use crate::torch::files::boundary::{Result, c_string, check, get};
use crate::torch::files::owned::{Tensor, Value, string_from};
use crate::torch::*;
use std::any::Any;
use std::ffi::{CString, c_char};
use std::path::Path;
use std::sync::Arc;
use tensorlink_formats::package::{Constant, Kernels};

pub fn c_path(path: &Path) -> Result<CString> {
    c_string(path.as_os_str().as_encoded_bytes())
}

/// Returns the parts of a text in which a NUL follows each.
pub fn split_at_nuls(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == 0).map(|part| &part[..part.len() - 1]).collect()
}

/// One reference to a loaded shared library.
pub struct Library(*mut tl_private_library);

// SAFETY: any thread may use and close a handle of the dynamic loader.
unsafe impl Send for Library {}
// SAFETY: the handle itself is never changed.
unsafe impl Sync for Library {}

impl Library {
    /// Loads a library, which runs its code. With `if_loaded`, it returns only one that is loaded already.
    pub fn open(path: &Path, if_loaded: bool) -> Result<Option<Self>> {
        let path = c_path(path)?;
        // SAFETY: the path lives until the call returns. Whoever loads a package trusts its code.
        let handle = unsafe { get(|out| tl_private_library_open(path.as_ptr(), if_loaded, out)) }?;
        Ok((!handle.is_null()).then(|| Self(handle)))
    }

    /// Makes a failed check in the library's parallel loops an error, and returns whether it could.
    ///
    /// # Safety
    ///
    /// The library may use only the OpenMP of g++, and no other thread may be redirecting a library.
    pub unsafe fn guard(&self) -> Result<bool> {
        // SAFETY: the library is loaded, and the caller vouches for the rest.
        unsafe { get(|out| tl_private_library_guard(self.0, out)) }
    }

    /// Turns on the library's own checks of its inputs, where that is possible.
    ///
    /// # Safety
    ///
    /// No other thread may be redirecting a library.
    pub unsafe fn turn_on_checks(&self) -> Result<()> {
        // SAFETY: the library is loaded, and the caller vouches for the rest.
        unsafe { get(|out| tl_private_library_turn_on_checks(self.0, out)) }.map(drop)
    }

    /// Keeps the library's thread-local variables from holding it in memory, where that is possible.
    ///
    /// # Safety
    ///
    /// No other library may ever have its path, and no other thread may be redirecting a library.
    #[cfg(unix)]
    pub unsafe fn allow_unloading(&self) -> Result<()> {
        // SAFETY: the library is loaded, and the caller vouches for the rest.
        unsafe { get(|out| tl_private_library_allow_unloading(self.0, out)) }.map(drop)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: `self` owns this reference.
        unsafe { tl_private_library_close(self.0) }
    }
}

/// A container of libtorch, which runs a model with one set of constants.
pub struct Runner {
    handle: *mut tl_private_runner,
    /// The library and the files, which must outlive the runner.
    _code: Arc<dyn Any + Send + Sync>,
}

// SAFETY: a runner is tied to no thread.
unsafe impl Send for Runner {}
// SAFETY: libtorch locks a runner for calls. The methods that need more are unsafe.
unsafe impl Sync for Runner {}

impl Runner {
    /// # Safety
    ///
    /// `handle` must be a runner that the caller owns.
    pub unsafe fn adopt(handle: *mut tl_private_runner, code: Arc<dyn Any + Send + Sync>) -> Self {
        Self { handle, _code: code }
    }

    /// # Safety
    ///
    /// The inputs must be live, and the memory of every bound constant too.
    pub unsafe fn run(&self, inputs: &[*mut tl_tensor], device: tl_device, kernels: &Kernels) -> Result<Value> {
        let max_count = kernels.max_threads.unwrap_or(u32::MAX);
        let threads = tl_private_threads { max_count, may_use_fewer: kernels.may_use_fewer_threads };
        // SAFETY: the caller vouches for the tensors, and the call returns a value of our own.
        unsafe { get(|out| tl_private_runner_run(self.handle, device, threads, inputs.as_ptr(), inputs.len(), out)) }
            .map(Value)
    }

    pub fn call_spec(&self) -> Result<Vec<u8>> {
        // SAFETY: the runner is live, and the call returns a string that its caller owns.
        unsafe { string_from(&|out| tl_private_runner_call_spec(self.handle, out)) }
    }

    /// Returns the tensor that the runner has for each constant.
    ///
    /// # Safety
    ///
    /// No other thread may use the runner, and the tensors' memory may be used only while the runner lives.
    pub unsafe fn constants(&self, constants: &[Constant]) -> Result<Vec<Option<Tensor>>> {
        let (_names, pointers) = c_strings(&mut constants.iter().map(|constant| constant.name.as_str()))?;
        let mut handles = vec![std::ptr::null_mut(); constants.len()];
        // SAFETY: both arrays have an element for each constant, and each handle is null or a reference of our own.
        unsafe {
            check(tl_private_runner_constants(self.handle, pointers.as_ptr(), pointers.len(), handles.as_mut_ptr()))?;
            Ok(handles.into_iter().map(|handle| (!handle.is_null()).then(|| Tensor::adopt(handle))).collect())
        }
    }

    /// Makes the runner use these tensors' memory. With `frees_own`, they are all its constants, and it frees its own.
    ///
    /// # Safety
    ///
    /// No other thread may use the runner, and each tensor must have the layout of its constant.
    pub unsafe fn bind(&self, tensors: &[(&Constant, &Tensor)], frees_own: bool) -> Result<()> {
        if tensors.is_empty() {
            return Ok(());
        }
        let (_names, pointers) = c_strings(&mut tensors.iter().map(|(constant, _)| constant.internal_name.as_str()))?;
        let handles: Vec<_> = tensors.iter().map(|(_, tensor)| tensor.as_ptr()).collect();
        // SAFETY: both arrays have an element for each tensor, and the caller vouches for the rest.
        unsafe {
            check(tl_private_runner_bind(self.handle, pointers.as_ptr(), handles.as_ptr(), handles.len(), frees_own))
        }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        // SAFETY: `self` owns the runner.
        unsafe { tl_private_runner_free(self.handle) }
    }
}

/// Returns C strings, and the pointers to them.
fn c_strings(texts: &mut dyn Iterator<Item = &str>) -> Result<(Vec<CString>, Vec<*const c_char>)> {
    let mut strings = Vec::new();
    for text in texts {
        strings.push(c_string(text.as_bytes())?);
    }
    let pointers = strings.iter().map(|string| string.as_ptr()).collect();
    Ok((strings, pointers))
}
