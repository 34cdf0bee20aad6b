// Generated from csrc by ci/bindings. Do not edit.

/// A tensor to make on the CPU.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_private_view {
    /// A tensor whose storage the new one shares. Null asks for a new storage, whose bytes are not set.
    pub sharing: *const tl_tensor,
    /// The length in bytes of a new storage.
    pub storage_size: usize,
    pub sizes: *const i64,
    pub strides: *const i64,
    pub dim: usize,
    pub offset: i64,
    pub dtype: tl_dtype,
    pub is_conjugate: bool,
    pub is_negative: bool,
}
impl Default for tl_private_view {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// One file of an archive.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_private_record {
    pub name: *const ::core::ffi::c_char,
    pub data: *const ::core::ffi::c_void,
    pub length: usize,
}
impl Default for tl_private_record {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
functions! {
    /** Creates a tensor that the caller owns, and gives the start of its storage. Fails if an element would lie outside
 that.*/
    pub fn tl_private_tensor_view(
        view: *const tl_private_view,
        storage: *mut *mut ::core::ffi::c_void,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /** Returns the tensor itself, or a copy, on the CPU and with memory that holds its values. The caller owns the result.
 Fails with `TL_ERROR_TYPE` unless the tensor is dense and has data.*/
    pub fn tl_private_tensor_for_saving(
        tensor: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Creates an object that only has a class name. It is freed as part of a value.
    pub fn tl_private_placeholder(
        name: *const ::core::ffi::c_char,
        length: usize,
        out: *mut *mut tl_object,
    ) -> *mut tl_error;
    /// Creates a string with a copy of some bytes. The caller owns it.
    pub fn tl_private_string_new(
        data: *const ::core::ffi::c_char,
        length: usize,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Writes records as a zip file, with the alignment and the further members that `torch.load` expects.
    pub fn tl_private_archive_write(
        records: *const tl_private_record,
        count: usize,
        sink: tl_private_sink,
    ) -> *mut tl_error;
}
