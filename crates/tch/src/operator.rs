//! Calls an operator, and returns its results as tch expects them.

use crate::boundary::guarded;
use crate::convert::{Give, allocate, fill};
use crate::direct;
use crate::error::{Result, done, get};
use crate::tensor::Tensor;
use crate::value::{Owned, payload};
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use tensorlink_sys::torch::*;
use torch_sys::C_tensor;

/// An operator that is looked up at its first call. The derived functions share its methods, which keeps them small.
pub struct Operator {
    /// The name and the overload, each with a NUL at its end.
    names: [*const u8; 2],
    /// The shim's entry for fast calls of the operator. It is null where libtorch is loaded at run time.
    entry: *const c_void,
    handle: AtomicPtr<tl_op>,
}

// SAFETY: the pointers lead to constants, and threads may share a `tl_op`.
unsafe impl Sync for Operator {}

/// Returns an `aten` operator, by its name and any overload, as in `operator!("add" "Tensor")`.
macro_rules! operator {
    ($name:literal $($overload:literal)?) => {{
        #[cfg(feature = "link")]
        unsafe extern "C" {
            #[link_name = concat!("tensorlink_unboxed_", $name $(, "_", $overload)?)]
            static ENTRY: std::ffi::c_void;
        }
        static OPERATOR: $crate::operator::Operator = $crate::operator::Operator::new(
            [concat!("aten::", $name, "\0").as_ptr(), concat!($($overload,)? "\0").as_ptr()],
            {
                #[cfg(feature = "link")]
                let entry = &raw const ENTRY;
                #[cfg(not(feature = "link"))]
                let entry = std::ptr::null();
                entry
            },
        );
        &OPERATOR
    }};
}
pub(crate) use operator;

// Which methods are used depends on the release of torch-sys. Those that the derived functions call are `extern "C"`, so
// that the compiler knows they cannot unwind, and writes no landing pad in thousands of callers.
#[allow(dead_code, improper_ctypes_definitions)]
impl Operator {
    pub const fn new(names: [*const u8; 2], entry: *const c_void) -> Self {
        Self { names, entry, handle: AtomicPtr::new(ptr::null_mut()) }
    }

    #[inline]
    unsafe fn handle(&self) -> Result<*mut tl_op> {
        let known = self.handle.load(Ordering::Acquire);
        if known.is_null() { self.find() } else { Ok(known) }
    }

    /// A failure is not remembered, since the program may load libtorch later.
    #[cold]
    unsafe fn find(&self) -> Result<*mut tl_op> {
        let found = get(|out| direct::look_up(self.names[0].cast(), self.names[1].cast(), self.entry, out))?;
        let stored = self.handle.compare_exchange(ptr::null_mut(), found, Ordering::AcqRel, Ordering::Acquire);
        Ok(stored.map(|_| found).inspect_err(|_| tl_op_free(found)).unwrap_or_else(|earlier| earlier))
    }

    /// Calls an operator that has one result, which the caller owns.
    #[inline(always)]
    pub unsafe fn value(&self, arguments: &[tl_value]) -> Result<tl_value> {
        let handle = self.handle()?;
        get(|out| tl_op_call(handle, arguments.as_ptr(), arguments.len(), out, 1))
    }

    /// Calls an operator that returns one tensor.
    pub unsafe fn call(&self, arguments: &[tl_value]) -> Result<Tensor> {
        direct::call(self.handle()?, arguments)
    }

    /// Calls an operator that returns nothing.
    pub unsafe fn run(&self, arguments: &[tl_value]) -> Result {
        done(tl_op_call(self.handle()?, arguments.as_ptr(), arguments.len(), ptr::null_mut(), 0))
    }

    #[inline(never)]
    pub unsafe extern "C" fn tensor(&self, arguments: &[tl_value], out: *mut *mut C_tensor) {
        guarded(|| direct::call(self.handle()?, arguments)?.give().map(|tensor| out.write(tensor)))
    }

    #[inline(never)]
    pub unsafe extern "C" fn tensors(&self, arguments: &[tl_value], out: *mut *mut C_tensor, count: usize) {
        guarded(|| {
            let mut results = vec![tl_value::NONE; count];
            done(tl_op_call(self.handle()?, arguments.as_ptr(), arguments.len(), results.as_mut_ptr(), count))?;
            fill(out, count, results.into_iter().map(|result| Tensor::from_result(result)).collect::<Result<_>>()?)
        })
    }

    /// Returns an array from `malloc` that ends in null.
    #[inline(never)]
    pub unsafe extern "C" fn list(&self, arguments: &[tl_value]) -> *mut *mut C_tensor {
        guarded(|| {
            let list = Owned(self.value(arguments)?);
            let handles = payload(&list.0, TL_VALUE_TENSOR_LIST, "a list of tensors")?.span.as_slice();
            let tensors = handles.iter().map(|handle| Tensor::retain(*handle)).collect::<Result<_>>()?;
            let array = allocate::<*mut C_tensor>(handles.len() + 1)?;
            array.add(handles.len()).write(ptr::null_mut());
            fill(array, handles.len(), tensors).map(|()| array)
        })
    }

    #[inline(never)]
    pub unsafe extern "C" fn nothing(&self, arguments: &[tl_value]) {
        guarded(|| self.run(arguments))
    }

    #[inline(never)]
    pub unsafe extern "C" fn boolean(&self, arguments: &[tl_value]) -> c_int {
        guarded(|| Ok(payload(&self.value(arguments)?, TL_VALUE_BOOL, "a bool")?.boolean))
    }

    #[inline(never)]
    pub unsafe extern "C" fn int(&self, arguments: &[tl_value]) -> i64 {
        guarded(|| Ok(payload(&self.value(arguments)?, TL_VALUE_INT, "an int")?.integer))
    }

    #[inline(never)]
    pub unsafe extern "C" fn double(&self, arguments: &[tl_value]) -> f64 {
        guarded(|| Ok(payload(&self.value(arguments)?, TL_VALUE_DOUBLE, "a float")?.real))
    }
}
