// Generated from csrc by ci/bindings. Do not edit.

/// Where a dense tensor's elements are. The pointers are valid until the tensor is resized or freed.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_private_layout {
    pub sizes: *const i64,
    pub strides: *const i64,
    pub dim: usize,
    /// The position of the first element in the storage, in elements.
    pub offset: i64,
    pub dtype: tl_dtype,
    pub device: tl_device,
    /// The start of the storage, on the tensor's device.
    pub storage: *mut ::core::ffi::c_void,
    /// The length of the storage in bytes.
    pub storage_size: usize,
    /// An address that exactly the tensors with this storage have.
    pub storage_id: *const ::core::ffi::c_void,
}
impl Default for tl_private_layout {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// Takes the bytes of a file in pieces. It keeps any error for later, because libtorch would throw from a destructor.
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct tl_private_sink {
    pub write: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut ::core::ffi::c_void,
            data: *const ::core::ffi::c_void,
            length: usize,
        ),
    >,
    pub context: *mut ::core::ffi::c_void,
}
impl Default for tl_private_sink {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
functions! {
    /// Fails if no call may reach libtorch.
    pub fn tl_private_enter() -> *mut tl_error;
    /// Raises a warning of libtorch.
    pub fn tl_private_warn(message: *const ::core::ffi::c_char) -> *mut tl_error;
    /// Makes `value` a string or a container with `length` zeroed elements of `size` bytes, which `tl_value_free` frees.
    pub fn tl_private_value_allocate(
        value: *mut tl_value,
        tag: tl_value_tag,
        length: usize,
        size: usize,
    ) -> *mut tl_error;
    /// Parses a device of any type that libtorch knows.
    pub fn tl_private_device_parse(
        text: *const ::core::ffi::c_char,
        out: *mut tl_device,
    ) -> *mut tl_error;
    /// Describes a tensor. Fails with `TL_ERROR_VALUE` unless it is dense, and its memory holds its values.
    pub fn tl_private_tensor_layout(
        tensor: *const tl_tensor,
        out: *mut tl_private_layout,
    ) -> *mut tl_error;
}
