use crate::*;

#[test]
fn eight_threads_share_operators_and_a_module() {
    let (unboxed, boxed) = (Op::find("aten::mul.Scalar").unwrap(), Op::find("aten::max.dim").unwrap());
    let module = Module::define(AFFINE).unwrap();
    let work = |thread: u8| {
        let (number, x) = (f32::from(thread), vector(&[1., 2.]));
        for _ in 0..200 {
            let scaled = unboxed.call(&[x.value(), V::int(thread.into())]).unwrap();
            assert_eq!(boxed.call(&[scaled[0].0, V::int(0)]).unwrap()[0].tensor().values(), [2. * number]);
            let output = module.call(c"forward", &[scaled[0].0]).unwrap();
            assert_eq!(output.tensor().values(), [2. * number + 1., 6. * number + 1.]);
            assert_fails(boxed.call(&[x.value(), V::int(5)]), TL_ERROR_INDEX, "out of range");
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread)))));
}
