// Generated from csrc/include by ci/bindings. Do not edit.

/// An operator of the dispatcher. Threads may share it. Free it with `tl_op_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_op {
    _unused: [u8; 0],
}
functions! {
    /** Looks up an operator such as `aten::add`, with an overload such as `Tensor`, or an empty one.
 If `overload` is null, the name may end in it: `aten::add.Tensor`. The caller owns the operator.*/
    pub fn tl_op_find(
        name: *const ::core::ffi::c_char,
        overload: *const ::core::ffi::c_char,
        out: *mut *mut tl_op,
    ) -> *mut tl_error;
    /// The names of all operators, such as `aten::add.Tensor`, as a sorted list of strings that the caller owns.
    pub fn tl_op_list(out: *mut tl_value) -> *mut tl_error;
    /// The operator's schema, which the operator owns.
    pub fn tl_op_schema(op: *const tl_op, out: *mut *const tl_schema) -> *mut tl_error;
    /** Calls the operator. The arguments come in the schema's order, keyword-only ones too; those that are `DEFAULT`
 or beyond `count` take their defaults. `results` has room for `capacity` values, and gets one for each result
 of the schema. The caller owns them, also where they are arguments that were written to.*/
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
