//! Finds the library or program that contains an address.

use std::ffi::{c_int, c_void};

#[cfg(unix)]
pub(super) fn file_of(address: *const c_void) -> Option<String> {
    unsafe extern "C" {
        /// `Dl_info` is four pointers, the first of them to the file's name.
        fn dladdr(address: *const c_void, info: *mut [*const std::ffi::c_char; 4]) -> c_int;
    }
    let mut info = [std::ptr::null(); 4];
    // SAFETY: `dladdr` accepts any address, and the name is valid for as long as its library is loaded.
    unsafe { (dladdr(address, &mut info) != 0 && !info[0].is_null()).then(|| crate::text::copy_text(info[0])) }
}

#[cfg(windows)]
pub(super) fn file_of(address: *const c_void) -> Option<String> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> c_int;
        fn GetModuleFileNameW(module: *mut c_void, name: *mut u16, size: u32) -> u32;
    }
    /// `GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT`.
    const FLAGS: u32 = 4 | 2;
    let (mut module, mut name) = (std::ptr::null_mut(), vec![0; 32768]);
    // SAFETY: `GetModuleHandleExW` accepts any address, and `name` has the length that is passed with it.
    let length = unsafe {
        (GetModuleHandleExW(FLAGS, address, &mut module) != 0)
            .then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))
    };
    Some(String::from_utf16_lossy(name.get(..length? as usize)?))
}
