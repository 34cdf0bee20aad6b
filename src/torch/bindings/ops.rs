// Generated from csrc/include by ci/bindings. Do not edit.

/// An operator of the dispatcher. Threads may share it. Free it with `tl_op_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_op {
    _unused: [u8; 0],
}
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
}
