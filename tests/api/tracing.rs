use crate::*;
use std::ffi::CStr;

fn begin(module: &Module, inputs: &[*mut tl_tensor]) -> Result<(), Error> {
    unsafe { check(tl_trace_begin(module.0, inputs.as_ptr(), inputs.len())) }
}

fn end(module: &Module, method: &CStr, outputs: &[*mut tl_tensor]) -> Result<(), Error> {
    unsafe { check(tl_trace_end(module.0, method.as_ptr(), outputs.as_ptr(), outputs.len())) }
}

#[test]
fn a_trace_becomes_a_method_with_its_constants() {
    let (module, x) = (Module::define(AFFINE).unwrap(), vector(&[1., 2.]));
    begin(&module, &[x.0]).unwrap();
    let product = call("aten::mul.Tensor", &[x.value(), vector(&[10., 100.]).value()]);
    end(&module, c"both", &[product.0, call("aten::neg", &[x.value()]).0]).unwrap();
    let loaded = Module::from_bytes(&module.to_bytes()).unwrap();
    assert_eq!(loaded.call(c"both", &[vector(&[3., 4.]).value()]).unwrap().to_string(), "(<30 400>, <-3 -4>)");
}

#[test]
fn a_wrong_trace_is_refused_and_ends() {
    let (module, other, x) = (Module::define(AFFINE).unwrap(), Module::define(AFFINE).unwrap(), vector(&[1.]));
    assert_fails(begin(&module, &[x.0, x.0]), TL_ERROR_VALUE, "the same tensor");
    let cases = [(&other, c"new", "not tracing"), (&module, c"forward", "already has"), (&module, c"a b", "cannot be")];
    for (owner, method, part) in cases {
        begin(&module, &[x.0]).unwrap();
        assert_fails(begin(&module, &[x.0]), TL_ERROR_VALUE, "already tracing");
        assert_fails(end(owner, method, &[x.0]), TL_ERROR_VALUE, part);
    }
    assert_fails(end(&module, c"new", &[x.0]), TL_ERROR_VALUE, "not tracing");
}
