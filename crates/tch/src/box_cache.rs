//! Keeps one empty box of a tensor for each thread. Most tensors are freed just before the next is made, and reusing the box saves a
//! hundred instructions.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

/// The thread keeps no box, because nothing would free it at the thread's end.
const CLOSED: *mut c_void = ptr::null_mut();
/// The thread has room for a box.
const VACANT: *mut c_void = ptr::without_provenance_mut(1);

/// Frees the box at the thread's end. It is apart from the slot, since each use of a variable with a destructor costs a check.
struct Keeper;

thread_local! {
    static SLOT: Cell<*mut c_void> = const { Cell::new(CLOSED) };
    static KEEPER: Keeper = const { Keeper };
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // SAFETY: the box came from `malloc`, and nothing else points to it.
        take().into_iter().for_each(|place| unsafe { libc::free(place) });
        SLOT.set(CLOSED);
    }
}

#[inline(always)]
pub fn take() -> Option<*mut c_void> {
    (SLOT.get() > VACANT).then(|| SLOT.replace(VACANT))
}

/// Keeps or frees an empty box from `malloc`.
#[inline(always)]
pub unsafe fn give(place: *mut c_void) {
    if SLOT.get() == VACANT {
        return SLOT.set(place);
    }
    free_and_open(place)
}

#[inline(never)]
unsafe extern "C" fn free_and_open(place: *mut c_void) {
    if SLOT.get() == CLOSED && KEEPER.try_with(|_| ()).is_ok() {
        SLOT.set(VACANT);
    }
    libc::free(place);
}
