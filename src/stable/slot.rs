//! Holds the address of a function of libtorch, and answers a call to one that is not there.

use super::{Error, library};
use std::cell::Cell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicPtr, Ordering};

thread_local! {
    /// The function that this thread last failed to find.
    static MISSED: Cell<&'static str> = const { Cell::new("a function") };
}

pub struct Slot(AtomicPtr<()>);

impl Slot {
    pub const fn new(function: *mut ()) -> Self {
        Self(AtomicPtr::new(function))
    }

    #[inline(always)]
    pub fn get(&self) -> *mut () {
        self.0.load(Ordering::Acquire)
    }

    /// Points the slot at libtorch's function of this name. Returns false if there is none, or if libtorch does not fit.
    #[cold]
    #[inline(never)]
    pub fn fill(&self, name: &'static str) -> bool {
        let address = library::get().ok().and_then(|libtorch| libtorch.function(name));
        match address {
            Some(address) => self.0.store(address, Ordering::Release),
            None => MISSED.set(name),
        }
        address.is_some()
    }
}

/// Returns why this thread's last call to an absent function failed.
pub fn last_miss() -> Error {
    match library::get() {
        Ok(libtorch) => Error(format!(
            "this build of libtorch {} does not have {}\n  library: {}\n  help:    use a build for that function's device, and link or load that backend",
            libtorch.release(),
            MISSED.get(),
            libtorch.path.display()
        )),
        Err(error) => error,
    }
}

/// The result of a function that is not there.
pub trait Absent {
    const RESULT: Self;
}

impl Absent for () {
    const RESULT: Self = ();
}

/// This is not a success, and not the number of any dtype, layout or device.
impl Absent for i32 {
    const RESULT: Self = -1;
}

impl Absent for u64 {
    const RESULT: Self = 0;
}

impl Absent for usize {
    const RESULT: Self = 0;
}

impl Absent for bool {
    const RESULT: Self = false;
}

impl Absent for *const c_char {
    const RESULT: Self = c"".as_ptr();
}

impl<T> Absent for *mut T {
    const RESULT: Self = std::ptr::null_mut();
}
