// Generated from csrc by ci/bindings. Do not edit.

pub const TL_VALUE_NONE: i32 = 0;
pub const TL_VALUE_DEFAULT: i32 = 1;
pub const TL_VALUE_BOOL: i32 = 2;
pub const TL_VALUE_INT: i32 = 3;
pub const TL_VALUE_UINT: i32 = 4;
pub const TL_VALUE_DOUBLE: i32 = 5;
pub const TL_VALUE_COMPLEX: i32 = 6;
pub const TL_VALUE_STRING: i32 = 7;
pub const TL_VALUE_TENSOR: i32 = 8;
pub const TL_VALUE_DEVICE: i32 = 9;
pub const TL_VALUE_GENERATOR: i32 = 10;
pub const TL_VALUE_STREAM: i32 = 11;
pub const TL_VALUE_OBJECT: i32 = 12;
pub const TL_VALUE_BOOL_LIST: i32 = 13;
pub const TL_VALUE_INT_LIST: i32 = 14;
pub const TL_VALUE_DOUBLE_LIST: i32 = 15;
pub const TL_VALUE_TENSOR_LIST: i32 = 16;
pub const TL_VALUE_LIST: i32 = 17;
pub const TL_VALUE_TUPLE: i32 = 18;
pub const TL_VALUE_DICT: i32 = 19;
pub const TL_VALUE_BYTES: i32 = 20;
/// The kind of a value, which selects the active field of its payload: one of the `TL_VALUE_` constants.
pub type tl_value_tag = i32;
/** An opaque value that has no tag of its own, such as a storage or a class instance, which can be passed back. In the
 result of `tl_state_dict_load`, it is only a placeholder for a Python object.*/
#[repr(C)]
#[derive(Debug)]
pub struct tl_object {
    _unused: [u8; 0],
}
/// A contiguous array of elements.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_span {
    /// The address of the first element. It may be null if `length` is 0.
    pub data: *const ::core::ffi::c_void,
    /// The number of elements.
    pub length: usize,
}
impl Default for tl_span {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// The content of a value. `NONE` and `DEFAULT`, which stands for an omitted argument, have no content.
#[repr(C)]
#[derive(Copy, Clone)]
pub union tl_payload {
    /// The payload of `BOOL`.
    pub boolean: bool,
    /// The payload of `INT`, which also carries a dtype, a layout or a memory format.
    pub integer: i64,
    /// The payload of `UINT`, which is a `Scalar` too large for `int64_t`.
    pub unsigned_integer: u64,
    /// The payload of `DOUBLE`.
    pub real: f64,
    /// The payload of `COMPLEX`: the real part, then the imaginary part.
    pub complex_parts: [f64; 2usize],
    /// The payload of `TENSOR`.
    pub tensor: *mut tl_tensor,
    /// The payload of `DEVICE`.
    pub device: tl_device,
    /// The payload of `GENERATOR`.
    pub generator: *mut tl_generator,
    /// The payload of `STREAM`.
    pub stream: tl_stream,
    /// The payload of `OBJECT`.
    pub object: *mut tl_object,
    /** The payload of strings and containers. `STRING` has UTF-8 bytes, followed by a NUL in a result. The four typed
 lists have `bool`, `int64_t`, `double` or `tl_tensor *` elements, where a null tensor is None. `LIST` and `TUPLE`
 have `tl_value` elements, `DICT` has `tl_entry` elements, and `BYTES`, which only files hold, has bytes.*/
    pub span: tl_span,
}
impl Default for tl_payload {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/** An argument or a result. An argument borrows everything that it points to. A result owns what it points to, until
 `tl_value_free`. Values nest at most 64 deep, and hold at most 2^26 elements in total.*/
#[repr(C)]
#[derive(Copy, Clone)]
pub struct tl_value {
    /// The kind of value, which selects the field of `payload`.
    pub tag: tl_value_tag,
    /// The value's content.
    pub payload: tl_payload,
}
impl Default for tl_value {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// One key-value pair of a dict.
#[repr(C)]
#[derive(Copy, Clone)]
pub struct tl_entry {
    /// The entry's key.
    pub key: tl_value,
    /// The entry's value.
    pub value: tl_value,
}
impl Default for tl_entry {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// An argument or a result in a schema.
#[repr(C)]
#[derive(Copy, Clone)]
pub struct tl_parameter {
    /// The parameter's name, which may be empty for a result.
    pub name: *const ::core::ffi::c_char,
    /// The parameter's type, such as `Tensor`, `SymInt[]`, `ScalarType?` or `Dict(str, Tensor)`.
    pub type_name: *const ::core::ffi::c_char,
    /// The alias set, such as the `a` of `Tensor(a)`, or empty. Tensors in the same set may share memory.
    pub alias: *const ::core::ffi::c_char,
    /// The parameter's default value, or `DEFAULT` if it has none.
    pub default_value: tl_value,
    /// The fixed length of a list, such as the 2 of `int[2]`, or 0. A single number may be passed for such a list.
    pub length: i32,
    /// Whether the parameter is keyword-only in Python.
    pub keyword_only: bool,
    /// Whether the call writes to the parameter.
    pub is_written: bool,
}
impl Default for tl_parameter {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
/// The signature of an operator or a method.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_schema {
    /// The name of the operator or method, such as `aten::add`.
    pub name: *const ::core::ffi::c_char,
    /// The name of the overload, such as `Tensor`, or empty.
    pub overload: *const ::core::ffi::c_char,
    /// The whole schema as libtorch prints it.
    pub text: *const ::core::ffi::c_char,
    /// The array of arguments.
    pub arguments: *const tl_parameter,
    /// The number of arguments.
    pub argument_count: usize,
    /// The array of results.
    pub results: *const tl_parameter,
    /// The number of results.
    pub result_count: usize,
}
impl Default for tl_schema {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
functions! {
    /// Frees everything that a result owns, and sets it to `NONE`. For a `TENSOR`, `tl_tensor_free` can be used instead.
    pub fn tl_value_free(value: *mut tl_value);
    /// Returns another reference to an object, as a value that the caller owns.
    pub fn tl_object_retain(
        object: *const tl_object,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Returns the name of an object's class, such as `argparse.Namespace`. The caller owns the string.
    pub fn tl_object_class(
        object: *const tl_object,
        out: *mut *mut tl_string,
    ) -> *mut tl_error;
    /// Returns the tensor's storage, to pass to operators that take one. The caller owns the result.
    pub fn tl_tensor_storage(
        tensor: *const tl_tensor,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Checks arguments against a schema that this API returned, and fails as a call would. Nothing is called.
    pub fn tl_schema_check(
        schema: *const tl_schema,
        arguments: *const tl_value,
        count: usize,
    ) -> *mut tl_error;
    /// Frees a schema that the caller owns.
    pub fn tl_schema_free(schema: *mut tl_schema);
    /** Loads a shared library of operators permanently. **This runs its code.** Does nothing if it is already loaded. Fails
 with `TL_ERROR_FILE`, before any of its code runs, if it is a copy of a loaded library or redefines an operator.
 Fails with `TL_ERROR_NOT_FOUND` if the file is missing, and `TL_ERROR_UNSUPPORTED` in a static link.*/
    pub fn tl_library_load(path: *const ::core::ffi::c_char) -> *mut tl_error;
}
