// Generated from csrc/include by ci/bindings. Do not edit.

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
pub const TL_MODEL_TORCHSCRIPT: i32 = 1;
pub const TL_MODEL_AOTI: i32 = 2;
pub const TL_MODEL_STATE_DICT: i32 = 3;
/// What a value is, and so which field of its payload counts: one of the `TL_VALUE_` constants.
pub type tl_value_tag = i32;
/// Anything else that libtorch returns, such as a storage or an instance of a class. It can only be passed back.
#[repr(C)]
#[derive(Debug)]
pub struct tl_object {
    _unused: [u8; 0],
}
/// Elements that lie side by side.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_span {
    /// The first one. It may be null if there are none.
    pub data: *const ::core::ffi::c_void,
    /// How many there are.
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
/// The content of a value. `NONE` has none, and neither has `DEFAULT`, which stands for an omitted argument.
#[repr(C)]
#[derive(Copy, Clone)]
pub union tl_payload {
    /// For `BOOL`.
    pub boolean: bool,
    /// For `INT`, which also carries a dtype, a layout or a memory format.
    pub integer: i64,
    /// For `UINT`: a `Scalar` beyond the signed range.
    pub unsigned_integer: u64,
    /// For `DOUBLE`.
    pub real: f64,
    /// For `COMPLEX`: the real and the imaginary part.
    pub complex_parts: [f64; 2usize],
    /// For `TENSOR`.
    pub tensor: *mut tl_tensor,
    /// For `DEVICE`.
    pub device: tl_device,
    /// For `GENERATOR`.
    pub generator: *mut tl_generator,
    /// For `STREAM`.
    pub stream: tl_stream,
    /// For `OBJECT`.
    pub object: *mut tl_object,
    /** For `STRING`, bytes of UTF-8; a result also has a NUL after them. For the four typed lists, `bool`, `int64_t`,
 `double` or `tl_tensor *`, where null is None. For `LIST` and `TUPLE`, `tl_value`. For `DICT`, `tl_entry`.*/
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
/** An argument or a result. An argument borrows all that it points to. A result owns it, until `tl_value_free`.
 Values nest at most 64 deep, and hold at most 2^26 elements in all.*/
#[repr(C)]
#[derive(Copy, Clone)]
pub struct tl_value {
    /// What it is.
    pub tag: tl_value_tag,
    /// Its content.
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
/// One pair of a dict.
#[repr(C)]
#[derive(Copy, Clone)]
pub struct tl_entry {
    /// Its key.
    pub key: tl_value,
    /// Its value.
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
    /// Its name; a result's may be empty.
    pub name: *const ::core::ffi::c_char,
    /// Its type, such as `Tensor`, `SymInt[]`, `ScalarType?` or `Dict(str, Tensor)`.
    pub type_name: *const ::core::ffi::c_char,
    /// The set of tensors that it may share memory with, such as `a`; or empty.
    pub alias: *const ::core::ffi::c_char,
    /// Its default; `DEFAULT` if it has none.
    pub default_value: tl_value,
    /// The 2 of `int[2]`, for which one number may stand; or 0.
    pub length: i32,
    /// Whether Python takes it only by name.
    pub keyword_only: bool,
    /// Whether the call writes to it.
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
/// What an operator or a method takes and gives.
#[repr(C)]
#[derive(Debug, Copy, Clone, PartialEq, Eq)]
pub struct tl_schema {
    /// Such as `aten::add`.
    pub name: *const ::core::ffi::c_char,
    /// Such as `Tensor`; or empty.
    pub overload: *const ::core::ffi::c_char,
    /// The whole schema as libtorch writes it.
    pub text: *const ::core::ffi::c_char,
    /// Its arguments.
    pub arguments: *const tl_parameter,
    /// How many there are.
    pub argument_count: usize,
    /// Its results.
    pub results: *const tl_parameter,
    /// How many there are.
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
/// What a model file holds: one of the `TL_MODEL_` constants.
pub type tl_model_kind = i32;
functions! {
    /// Frees all that a result owns, and makes it `NONE`. For a lone tensor, `tl_tensor_free` does as well.
    pub fn tl_value_free(value: *mut tl_value);
    /// The tensor's storage, for operators that take one. The caller owns the result.
    pub fn tl_tensor_storage(
        tensor: *const tl_tensor,
        out: *mut tl_value,
    ) -> *mut tl_error;
    /// Fails as a call would if these arguments do not fit a schema that this API gave. Nothing is called.
    pub fn tl_schema_check(
        schema: *const tl_schema,
        arguments: *const tl_value,
        count: usize,
    ) -> *mut tl_error;
    /// Frees a schema that the caller owns.
    pub fn tl_schema_free(schema: *mut tl_schema);
    /** Loads a shared library of operators for good. **This runs its code.** A library that is loaded already is left
 as it is. A copy of one, or one that defines an operator which exists, is refused before it is opened.*/
    pub fn tl_library_load(path: *const ::core::ffi::c_char) -> *mut tl_error;
    /// Tells the three kinds apart by their content, and fails for any other file. It runs no code from the file.
    pub fn tl_model_identify(
        path: *const ::core::ffi::c_char,
        out: *mut tl_model_kind,
    ) -> *mut tl_error;
}
