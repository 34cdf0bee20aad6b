//! Allocates the place of an optional's value, which libtorch frees, and frees one that libtorch allocated.
//!
//! From 2.13 on the ABI has functions for that. Earlier releases use C++'s `new` and `delete`.

use super::slot::{Absent, Slot, last_miss};
use super::{AOTITorchError, Error, StableIValue, check, library};
use std::ffi::c_void;

const FIRST_WITH_FUNCTIONS: (u32, u32) = (2, 13);

functions! {
    pub fn torch_new_stable_ivalue(place: *mut *mut StableIValue) -> AOTITorchError;
    pub fn torch_delete_stable_ivalue(place: *mut StableIValue) -> AOTITorchError;
    #[cfg(unix)]
    pub fn _Znwm(size: usize) -> *mut c_void;
    #[cfg(unix)]
    pub fn _ZdlPv(place: *mut c_void);
}

#[cfg(unix)]
use self::{_ZdlPv as operator_delete, _Znwm as operator_new};

// Each DLL has its own `new` and `delete`, which call these functions of the C runtime.
#[cfg(windows)]
unsafe extern "C" {
    #[link_name = "malloc"]
    fn operator_new(size: usize) -> *mut c_void;
    #[link_name = "free"]
    fn operator_delete(place: *mut c_void);
}

pub fn allocate() -> Result<*mut StableIValue, Error> {
    let mut place = std::ptr::null_mut();
    // SAFETY: both functions only allocate.
    unsafe {
        match library::get()?.series() >= FIRST_WITH_FUNCTIONS {
            true => check(torch_new_stable_ivalue(&mut place))?,
            false => place = operator_new(size_of::<StableIValue>()).cast(),
        }
    }
    if place.is_null() { Err(last_miss()) } else { Ok(place) }
}

/// # Safety
///
/// `place` must be that of an optional, and must not be used again.
pub unsafe fn free(place: *mut StableIValue) -> Result<(), Error> {
    // SAFETY: the caller gives up the place, which this release allocates in the matching way.
    unsafe {
        if library::get()?.series() >= FIRST_WITH_FUNCTIONS {
            return check(torch_delete_stable_ivalue(place));
        }
        operator_delete(place.cast());
    }
    Ok(())
}
