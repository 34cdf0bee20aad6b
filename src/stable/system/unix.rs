//! The calls of `dlfcn.h`. They are declared here, since compiling `libc` would slow down a clean build.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const IS_MACOS: bool = cfg!(target_os = "macos");
const RTLD_LAZY: c_int = 1;
const RTLD_LOCAL: c_int = if IS_MACOS { 4 } else { 0 };
const RTLD_NOLOAD: c_int = if IS_MACOS { 0x10 } else { 4 };
const RTLD_DEFAULT: isize = if IS_MACOS { -2 } else { 0 };
/// Searches the calling file's own libraries too, even in a plug-in. That is `RTLD_SELF` on macOS.
const OWN_SCOPE: isize = if IS_MACOS { -3 } else { RTLD_DEFAULT };

/// `Dl_info` is four pointers. The first two are to a file's name and to the start of its memory.
type DlInfo = [*const c_char; 4];

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dladdr(address: *const c_void, info: *mut DlInfo) -> c_int;
}

/// Returns the file of the main library of the libtorch that this code is linked with.
pub fn linked_libtorch() -> Option<PathBuf> {
    // Every release has `at::cpu::cos`. An anchor would not do, since its address may be that of a stub in the program.
    let names = ["aoti_torch_abi_version", "_ZN2at3cpu3cosERKNS_6TensorE"];
    let address = names.into_iter().find_map(|name| symbol(OWN_SCOPE as *mut c_void, name))?;
    let [name, ..] = file_of(address.cast())?;
    // SAFETY: the loader's name for a file lives as long as the file is loaded.
    let path = unsafe { CStr::from_ptr(name) };
    Some(OsStr::from_bytes(path.to_bytes()).into())
}

/// Returns a function of a library or of one that it needs, if that library is loaded.
pub fn function(library: &Path, name: &str) -> Option<*mut ()> {
    symbol(open(library, RTLD_NOLOAD)?, name)
}

/// Returns the function that the loader gives to any library that imports this name.
pub fn global_function(name: &str) -> Option<*mut ()> {
    symbol(RTLD_DEFAULT as *mut c_void, name)
}

/// Opens a library for the rest of the process's life.
fn open(library: &Path, flags: c_int) -> Option<*mut c_void> {
    let path = CString::new(library.as_os_str().as_bytes()).ok()?;
    // SAFETY: the path is a C string, and the library is libtorch's.
    Some(unsafe { dlopen(path.as_ptr(), RTLD_LAZY | RTLD_LOCAL | flags) }).filter(|handle| !handle.is_null())
}

fn symbol(handle: *mut c_void, name: &str) -> Option<*mut ()> {
    let name = CString::new(name).ok()?;
    // SAFETY: the handle is open or is one of the special ones, and the name is a C string.
    Some(unsafe { dlsym(handle, name.as_ptr()) }.cast::<()>()).filter(|address| !address.is_null())
}

fn file_of(address: *const c_void) -> Option<DlInfo> {
    let mut info = [std::ptr::null(); 4];
    // SAFETY: `dladdr` accepts any address.
    (unsafe { dladdr(address, &mut info) } != 0).then_some(info)
}

/// What only the start of a program on Linux needs.
#[cfg(all(target_os = "linux", torch_linked, not(feature = "torch-api")))]
pub mod start {
    use super::*;

    /// Returns whether this code is in the program, and not in a shared library.
    pub fn is_in_program() -> bool {
        const AT_PHDR: usize = 3;
        unsafe extern "C" {
            safe fn getauxval(kind: usize) -> usize;
        }
        let base = |address| file_of(address).map(|[_, base, ..]| base);
        base(getauxval(AT_PHDR) as *const c_void) == base(file_of as *const c_void)
    }

    /// Returns whether a library is loaded. A bare file name also matches a library's SONAME.
    pub fn is_loaded(library: &Path) -> bool {
        open(library, RTLD_NOLOAD).is_some()
    }

    /// Loads a library, and returns whether that succeeded.
    pub fn load(library: &Path) -> bool {
        open(library, 0).is_some()
    }
}
