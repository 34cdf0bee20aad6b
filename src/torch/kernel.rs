//! Defines operators whose kernels are Rust closures.

use super::*;
use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One call of a kernel that [`define_operator`] registered.
pub struct KernelCall<'a> {
    handle: *mut tl_kernel_call,
    arguments: &'a [tl_value],
}

impl<'a> KernelCall<'a> {
    /// Returns a value for each argument in the schema. The library owns them.
    pub fn arguments(&self) -> &'a [tl_value] {
        self.arguments
    }

    /// Sets the results, one for each in the schema. The library takes references of its own, so the kernel still frees
    /// what it owns. Fails if the results do not match the schema.
    ///
    /// # Safety
    ///
    /// Everything that the results point to must be live.
    pub unsafe fn set_results(&mut self, results: &[tl_value]) -> Result<(), Error> {
        // SAFETY: the handle is valid while the kernel runs, and the caller vouches for the results.
        unsafe { check(tl_kernel_return(self.handle, results.as_ptr(), results.len())) }
    }
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Works like [`tl_op_define`], with a closure as the kernel. If the closure fails or panics, the operator's caller gets
/// an error. An [`Error`] keeps its kind.
///
/// ```
/// use tensorlink_sys::torch::{define_operator, tl_value};
///
/// define_operator(c"mine::twice(int x) -> int", c"CompositeExplicitAutograd", |call| unsafe {
///     let x = call.arguments()[0].payload.integer;
///     Ok(call.set_results(&[tl_value::int(x.checked_mul(2).ok_or("x is too large")?)])?)
/// })?;
/// # Ok::<(), tensorlink_sys::torch::Error>(())
/// ```
pub fn define_operator<F>(schema: &CStr, key: &CStr, kernel: F) -> Result<(), Error>
where
    F: Fn(&mut KernelCall<'_>) -> Outcome + Send + Sync + 'static,
{
    let context = Box::into_raw(Box::new(kernel));
    // SAFETY: `run::<F>` gets an `F` that is never freed once it is registered, and is freed here only if it was not.
    unsafe {
        check(tl_op_define(schema.as_ptr(), key.as_ptr(), Some(run::<F>), context.cast()))
            .inspect_err(|_| drop(Box::from_raw(context)))
    }
}

unsafe extern "C" fn run<F: Fn(&mut KernelCall<'_>) -> Outcome>(
    context: *mut c_void,
    handle: *mut tl_kernel_call,
    arguments: *const tl_value,
    length: usize,
) -> *mut tl_error {
    // SAFETY: the context is the closure of `define_operator`, and the shim lends the arguments for this call.
    let (kernel, arguments) = unsafe { (&*context.cast::<F>(), tl_span { data: arguments.cast(), length }.as_slice()) };
    let error =
        match catch_unwind(AssertUnwindSafe(|| kernel(&mut KernelCall { handle, arguments }).map_err(own_error))) {
            Ok(Ok(())) => return std::ptr::null_mut(),
            Ok(Err(error)) => error,
            Err(panic) => Error::from_panic("the kernel", &*panic),
        };
    error.into_raw()
}

fn own_error(error: Box<dyn std::error::Error>) -> Error {
    error.downcast().map_or_else(|other| Error::new(TL_ERROR_OTHER, &other.to_string()), |own| *own)
}
