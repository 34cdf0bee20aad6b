use crate::*;
use tl_value as V;

#[test]
#[ignore = "needs TEST_FILES"]
fn a_saved_module_calls_an_operator_of_rust_and_outlives_its_failures() {
    assert_fails(Module::load(&file("scaler.pt")), TL_ERROR_NOT_FOUND, "mine::scale is not registered");
    define_operator(c"mine::scale(Tensor x, float by=2.) -> (Tensor, int)", c"CPU", |call| {
        let [x, by] = *call.arguments() else { unreachable!() };
        match unsafe { by.payload.real } {
            0. => Err("zero is not\0 allowed")?,
            -1. => panic!("a bug"),
            -2. => drop(try_call("aten::select.int", &[x, V::int(0), V::int(9)])?),
            -3. => return Ok(()),
            -4. => unsafe { call.set_results(&[V::int(1), V::int(1)]) }?,
            _ => {}
        }
        let scaled = try_call("aten::mul.Scalar", &[x, by])?;
        Ok(unsafe { call.set_results(&[scaled[0].0, V::int(7)]) }?)
    })
    .unwrap();

    let x = vector(&[1., 2.]);
    let module = Module::load(&file("scaler.pt")).unwrap();
    let failures = [
        (0., TL_ERROR_OTHER, "zero is not\\0 allowed"),
        (-1., TL_ERROR_OTHER, "the kernel panicked: a bug"),
        (-2., TL_ERROR_INDEX, "out of range"),
        (-3., TL_ERROR_VALUE, "mine::scale returned no results"),
        (-4., TL_ERROR_TYPE, "result 0: expected Tensor"),
    ];
    for (by, kind, part) in failures {
        assert_fails(try_call("mine::scale", &[x.value(), V::double(by)]), kind, part);
        assert_fails(module.call(c"forward", &[x.value(), V::double(by)]), TL_ERROR_OTHER, part);
        assert_eq!(module.call(c"forward", &[x.value(), V::double(3.)]).unwrap().to_string(), "<4 7>");
    }
    assert_eq!(shown("mine::scale", &[x.value()]), "<2 4>; 7");
}
