//! The start of a safe binding: owned tensors, operators by name, and gradients.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{fmt, ptr, slice};
use tensorlink_sys::torch::*;

pub type Result<T> = std::result::Result<T, Error>;

/// Runs `call`, and returns the value that it stores in its out-parameter.
///
/// # Safety
///
/// `call` must either return an owned error, or return null and fill the out-parameter.
unsafe fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T> {
    let mut out = MaybeUninit::uninit();
    // SAFETY: the caller guarantees that `call` returns an owned error or fills `out`.
    unsafe { check(call(out.as_mut_ptr())).map(|()| out.assume_init()) }
}

/// An owned reference to a tensor. It is not `Send` or `Sync`, because operators write through shared references.
pub struct Tensor(*mut tl_tensor);

impl Tensor {
    pub fn new(values: &[f32], sizes: &[i64]) -> Result<Self> {
        let (data, length) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: both lengths are those of the slices.
        unsafe { get(|out| tl_tensor_from_data(data, length, TL_DTYPE_FLOAT32, sizes.as_ptr(), sizes.len(), out)) }
            .map(Self)
    }

    /// Returns a copy of the sizes, because an operator may resize the tensor.
    pub fn sizes(&self) -> Result<Vec<i64>> {
        let mut sizes = ptr::null();
        // SAFETY: the handle is live, and the sizes are copied before anything can change them.
        unsafe {
            get(|dim| tl_tensor_sizes(self.0, &mut sizes, dim)).map(|dim| slice::from_raw_parts(sizes, dim).to_vec())
        }
    }

    pub fn to_vec(&self) -> Result<Vec<f32>> {
        let mut values = vec![0f32; self.sizes()?.iter().product::<i64>() as usize];
        // SAFETY: the length is that of the vector.
        unsafe {
            check(tl_tensor_read(self.0, TL_DTYPE_FLOAT32, values.as_mut_ptr().cast(), size_of_val(&values[..])))
        }?;
        Ok(values)
    }

    pub fn requiring_grad(self) -> Result<Self> {
        // SAFETY: the handle is live.
        unsafe { check(tl_tensor_set_requires_grad(self.0, true)) }.map(|()| self)
    }

    /// Returns the gradient of this one-element tensor with respect to each of `inputs`.
    pub fn gradients<const N: usize>(&self, inputs: &[Tensor; N]) -> Result<[Tensor; N]> {
        let inputs = inputs.each_ref().map(|input| input.0);
        // SAFETY: the handles are live, and each input gets one gradient, which is never null without a flag.
        let handles: [_; N] = unsafe {
            get(|out: *mut [_; N]| tl_autograd_grad(&self.0, ptr::null(), 1, inputs.as_ptr(), N, 0, out.cast()))
        }?;
        Ok(handles.map(Self))
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        // SAFETY: this is the one owner of the reference.
        unsafe { tl_tensor_free(self.0) }
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the handle is live, and the string is copied before it is freed.
        let text = unsafe {
            get(|out| tl_tensor_to_string(self.0, out)).map(|string| {
                let text = CStr::from_ptr(tl_string_data(string)).to_string_lossy().into_owned();
                tl_string_free(string);
                text
            })
        };
        f.write_str(&text.unwrap_or_else(|error| error.message()))
    }
}

/// An argument, with the lifetime of what it borrows.
#[repr(transparent)]
pub struct Argument<'a>(tl_value, PhantomData<&'a ()>);

macro_rules! argument {
    ($value:ident: $type:ty => $raw:expr) => {
        impl<'a> From<$type> for Argument<'a> {
            fn from($value: $type) -> Self {
                Self($raw, PhantomData)
            }
        }
    };
}

argument!(tensor: &'a Tensor => tl_value::tensor(tensor.0));
argument!(items: &'a [i64] => tl_value::int_list(items));
argument!(number: i64 => tl_value::int(number));
argument!(number: f64 => tl_value::double(number));

/// An operator that returns one tensor. Looking it up is slow and calling it is fast, so reuse it.
pub struct Operator(*mut tl_op);

// SAFETY: an operator handle is not tied to the thread that looked it up.
unsafe impl Send for Operator {}
// SAFETY: several threads may use one operator handle at the same time.
unsafe impl Sync for Operator {}

impl Operator {
    pub fn find(name: &CStr) -> Result<Self> {
        // SAFETY: the name ends in a NUL.
        unsafe { get(|out| tl_op_find(name.as_ptr(), ptr::null(), out)) }.map(Self)
    }

    pub fn call(&self, arguments: &[Argument]) -> Result<Tensor> {
        let mut result = tl_value::NONE;
        // SAFETY: an `Argument` is a `tl_value` whose content is live, and the tag says which union field is valid.
        unsafe {
            check(tl_op_call(self.0, arguments.as_ptr().cast(), arguments.len(), &mut result, 1))?;
            if result.tag == TL_VALUE_TENSOR {
                return Ok(Tensor(result.payload.tensor));
            }
            tl_value_free(&mut result);
            get(|_| tl_error_new(TL_ERROR_TYPE, c"the operator gave no tensor".as_ptr()))
        }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        // SAFETY: this is the one owner of the operator.
        unsafe { tl_op_free(self.0) }
    }
}

/// Runs `body` with no gradients recorded.
pub fn no_grad<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Mode(*mut tl_mode);
    impl Drop for Mode {
        fn drop(&mut self) {
            // SAFETY: scopes end on their own thread, the newest first.
            unsafe { tl_mode_free(self.0) }
        }
    }
    // SAFETY: the call fills its out-parameter.
    let _mode = Mode(unsafe { get(|out| tl_mode_grad(false, out)) }?);
    body()
}

/// Calls an operator, which is looked up once per call site.
macro_rules! op {
    ($name:literal $(, $argument:expr)*) => {{
        static FOUND: std::sync::OnceLock<$crate::safe::Operator> = std::sync::OnceLock::new();
        let operator = match FOUND.get() {
            Some(operator) => Ok(operator),
            None => $crate::safe::Operator::find($name).map(|operator| FOUND.get_or_init(|| operator)),
        };
        match operator {
            Ok(operator) => operator.call(&[$($argument.into()),*]),
            Err(error) => Err(error),
        }
    }};
}
pub(crate) use op;
