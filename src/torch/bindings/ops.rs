// Generated from csrc by ci/bindings. Do not edit.

/// An operator of the dispatcher. Threads may share it. Free it with `tl_op_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_op {
    _unused: [u8; 0],
}
/// A handle to one call of a kernel. It is valid until the kernel returns.
#[repr(C)]
#[derive(Debug)]
pub struct tl_kernel_call {
    _unused: [u8; 0],
}
/** The code of an operator. It borrows `arguments`, which has a value for each argument in the schema, and passes its
 results to `tl_kernel_return`. It returns null on success, or an error that the library then owns. It may run on
 several threads at once, and must not unwind.*/
pub type tl_kernel = ::core::option::Option<
    unsafe extern "C" fn(
        context: *mut ::core::ffi::c_void,
        call: *mut tl_kernel_call,
        arguments: *const tl_value,
        count: usize,
    ) -> *mut tl_error,
>;
functions! {
    /** Looks up an operator, such as `aten::add`, with an overload that is a name such as `Tensor` or is empty. If
 `overload` is null, `name` may include it, as in `aten::add.Tensor`. The caller owns the operator. Fails with
 `TL_ERROR_NOT_FOUND` if no such operator or overload is registered.*/
    pub fn tl_op_find(
        name: *const ::core::ffi::c_char,
        overload: *const ::core::ffi::c_char,
        out: *mut *mut tl_op,
    ) -> *mut tl_error;
    /// Returns the names of all operators, such as `aten::add.Tensor`, as a sorted list of strings that the caller owns.
    pub fn tl_op_list(out: *mut tl_value) -> *mut tl_error;
    /// Returns the operator's schema, which the operator owns.
    pub fn tl_op_schema(op: *const tl_op, out: *mut *const tl_schema) -> *mut tl_error;
    /** Calls the operator. Pass all arguments in the schema's order, including keyword-only ones. An argument that is
 `DEFAULT` or beyond `count` takes its default. `results` has room for `capacity` values, and receives one for each
 result in the schema. The caller owns every result, even one that is an argument that the operator wrote to. Fails
 with `TL_ERROR_TYPE` if the arguments do not match the schema, and with `TL_ERROR_VALUE` if `capacity` is too small.*/
    pub fn tl_op_call(
        op: *const tl_op,
        arguments: *const tl_value,
        count: usize,
        results: *mut tl_value,
        capacity: usize,
    ) -> *mut tl_error;
    /// Frees an operator.
    pub fn tl_op_free(op: *mut tl_op);
    /** Defines an operator from a schema such as `mine::scale(Tensor x, float by) -> Tensor`, and registers `kernel` for a
 dispatch key such as `CPU`, `CUDA` or `CompositeImplicitAutograd`. To add another key, call this again with the same
 schema. Both last until the process ends, and so must `context`. Fails with `TL_ERROR_VALUE` if the schema or the
 key is invalid, if the operator has another schema, or if it already has a kernel for the key.*/
    pub fn tl_op_define(
        schema: *const ::core::ffi::c_char,
        key: *const ::core::ffi::c_char,
        kernel: tl_kernel,
        context: *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /** Sets the results of a kernel, one for each result in the schema. They are borrowed only during this call. Fails with
 `TL_ERROR_TYPE` if they do not match the schema.*/
    pub fn tl_kernel_return(
        call: *mut tl_kernel_call,
        results: *const tl_value,
        count: usize,
    ) -> *mut tl_error;
}
