use crate::*;
use std::ffi::CStr;

fn define_constant(schema: &CStr, key: &CStr, result: i64) -> Result<(), Error> {
    define_operator(schema, key, move |call| Ok(unsafe { call.set_results(&[V::int(result)]) }?))
}

#[test]
fn each_dispatch_key_has_its_own_kernel() {
    let (schema, x) = (c"keys::which(Tensor x) -> int", vector(&[1.]));
    let meta = x.to(device(c"meta").unwrap()).unwrap();
    define_constant(schema, c"CPU", 1).unwrap();
    assert_fails(try_call("keys::which", &[meta.value()]), TL_ERROR_NOT_IMPLEMENTED, "Meta");
    define_constant(schema, c"Meta", 2).unwrap();
    assert_fails(define_constant(schema, c"CPU", 3), TL_ERROR_VALUE, "already has a kernel for CPU");
    assert_eq!([x, meta].map(|tensor| shown("keys::which", &[tensor.value()])), ["1", "2"]);
    assert_fails(define_constant(c"keys::which(int x) -> int", c"CUDA", 3), TL_ERROR_VALUE, "another schema");
}

#[test]
fn a_refused_definition_leaves_nothing() {
    for (schema, key, part) in [
        (c"bad::op(Tensor x", c"CPU", "is invalid"),
        (c"", c"CPU", "is invalid"),
        (c"op(Tensor x) -> int", c"CPU", "no namespace"),
        (c"bad::op(...) -> int", c"CPU", "`...`"),
        (c"bad::op(Tensor x) -> int", c"cpu", "\"cpu\" is not a dispatch key"),
        (c"bad::op(Tensor x) -> int", c"Undefined", "not a dispatch key"),
    ] {
        assert_fails(define_constant(schema, key, 0), TL_ERROR_VALUE, part);
    }
    assert_fails(Op::find("bad::op"), TL_ERROR_NOT_FOUND, "bad");
}
