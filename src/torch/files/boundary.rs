//! The boundary of the C ABI: the checks of arguments, and the conversion of errors and panics.

use crate::torch::*;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use tensorlink_formats::ErrorKind;

pub type Result<T> = std::result::Result<T, Failure>;

/// An error of the shim or of a reader. The public [`Error`] converts from nothing, so that callers' types stay inferable.
pub struct Failure(Error);

impl Failure {
    pub fn new(kind: tl_error_code, message: &str) -> Self {
        Self(Error::new(kind, message))
    }

    #[cfg(feature = "aoti")]
    pub fn with_help(kind: tl_error_code, cause: &str, advice: &str) -> Self {
        Self::new(kind, &format!("{cause}\n  help:    {advice}"))
    }

    pub fn kind(&self) -> tl_error_code {
        self.0.kind()
    }

    pub fn message(&self) -> String {
        self.0.message()
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// # Safety
///
/// `error` must be null, or an error that nothing else will use or free.
pub unsafe fn check(error: *mut tl_error) -> Result<()> {
    // SAFETY: the caller gives up the error.
    unsafe { crate::torch::check(error) }.map_err(Failure)
}

/// Runs the body of a `tl_` function, and returns its error or null.
pub fn call(body: &mut dyn FnMut() -> Result<()>) -> *mut tl_error {
    // SAFETY: the call takes no arguments.
    let mut guarded = || unsafe { check(tl_private_enter()) }.and_then(|()| body());
    match catch_unwind(AssertUnwindSafe(&mut guarded)) {
        Ok(Ok(())) => std::ptr::null_mut(),
        Ok(Err(Failure(error))) => error.into_raw(),
        Err(panic) => Error::from_panic("tensorlink-sys", &*panic).into_raw(),
    }
}

/// What a `tl_` function returns.
pub trait Returned {
    /// Takes ownership of the result of [`call`].
    fn from_raw(error: *mut tl_error) -> Self;
}

impl Returned for *mut tl_error {
    fn from_raw(error: *mut tl_error) -> Self {
        error
    }
}

impl Returned for () {
    fn from_raw(error: *mut tl_error) {
        // SAFETY: `call` returns null or an error that nothing else has.
        drop(unsafe { check(error) });
    }
}

impl From<tensorlink_formats::Error> for Failure {
    fn from(error: tensorlink_formats::Error) -> Self {
        let kind = match error.kind {
            ErrorKind::NotFound => TL_ERROR_NOT_FOUND,
            ErrorKind::File => TL_ERROR_FILE,
            ErrorKind::Unsupported => TL_ERROR_UNSUPPORTED,
            ErrorKind::Value => TL_ERROR_VALUE,
            ErrorKind::Type => TL_ERROR_TYPE,
            ErrorKind::OutOfMemory => TL_ERROR_OUT_OF_MEMORY,
        };
        Self::new(kind, &error.message)
    }
}

/// Returns what a call of the shim stores in its last argument.
///
/// # Safety
///
/// `call` must return null after it has written its result, or else an error that nothing else has.
pub unsafe fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T> {
    let mut out = MaybeUninit::uninit();
    // SAFETY: the caller vouches for the error, and for the result if there is none.
    unsafe { check(call(out.as_mut_ptr())).map(|()| out.assume_init()) }
}

pub fn null_argument(name: &str) -> Failure {
    Failure::new(TL_ERROR_VALUE, &format!("the argument `{name}` is null"))
}

/// Checks an out-parameter. That comes before any work, so that no result leaks.
///
/// # Safety
///
/// `out` must be null, or valid for writes during `'a`.
pub unsafe fn place<'a, T>(out: *mut T) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: the caller vouches for the pointer, and `MaybeUninit` has the layout of its content.
    unsafe { out.cast::<MaybeUninit<T>>().as_mut() }.ok_or_else(|| null_argument("out"))
}

/// Checks an array argument, which may be null only if it is empty.
///
/// # Safety
///
/// `data` must be null, or point to `length` elements that outlive `'a`.
pub unsafe fn slice_argument<'a, T>(data: *const T, length: usize, name: &str) -> Result<&'a [T]> {
    if data.is_null() && length > 0 {
        return Err(null_argument(name));
    }
    // SAFETY: the caller vouches for the elements.
    Ok(unsafe { tl_span { data: data.cast(), length }.as_slice() })
}

/// # Safety
///
/// `text` must be null, or a C string that outlives `'a`.
pub unsafe fn bytes_argument<'a>(text: *const c_char, name: &str) -> Result<&'a [u8]> {
    if text.is_null() {
        return Err(null_argument(name));
    }
    // SAFETY: the caller vouches for the string.
    Ok(unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// # Safety
///
/// `path` must be null, or a C string that outlives `'a`.
pub unsafe fn path_argument<'a>(path: *const c_char, name: &str) -> Result<&'a Path> {
    // SAFETY: the caller vouches for the string.
    to_path(unsafe { bytes_argument(path, name) }?)
}

/// A path is any bytes on Unix, and UTF-8 on Windows.
pub fn to_path(bytes: &[u8]) -> Result<&Path> {
    #[cfg(unix)]
    return Ok(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)));
    #[cfg(not(unix))]
    return to_text(bytes, "the path").map(Path::new);
}

/// Fails unless the bytes are UTF-8. The error calls them `what`.
pub fn to_text<'a>(bytes: &'a [u8], what: &str) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|reason| {
        Failure::new(TL_ERROR_VALUE, &format!("{what} is not UTF-8 at byte {}", reason.valid_up_to()))
    })
}

pub fn c_string(bytes: &[u8]) -> Result<CString> {
    CString::new(bytes).map_err(|_| Failure::new(TL_ERROR_VALUE, "a name or a path has a NUL"))
}
