//! The calls of `libloaderapi.h`. Windows knows a loaded DLL by its name alone.

use std::ffi::{CString, c_char, c_void};
use std::path::{Path, PathBuf};

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleA(name: *const c_char) -> *mut c_void;
    fn GetProcAddress(module: *mut c_void, name: *const c_char) -> *mut ();
}

/// Returns the name of the main library of the libtorch that this code is linked with.
pub fn linked_libtorch() -> Option<PathBuf> {
    let library = PathBuf::from("torch_cpu.dll");
    module(&library).map(|_| library)
}

/// Returns a function of a DLL, if that is loaded.
pub fn function(library: &Path, name: &str) -> Option<*mut ()> {
    let name = CString::new(name).ok()?;
    // SAFETY: the module is loaded, and the name is a C string.
    Some(unsafe { GetProcAddress(module(library)?, name.as_ptr()) }).filter(|address| !address.is_null())
}

/// Windows has no search of all libraries, so no function is replaced for all.
pub fn global_function(_: &str) -> Option<*mut ()> {
    None
}

fn module(library: &Path) -> Option<*mut c_void> {
    let name = CString::new(library.to_str()?).ok()?;
    // SAFETY: the name is a C string.
    Some(unsafe { GetModuleHandleA(name.as_ptr()) }).filter(|module| !module.is_null())
}
