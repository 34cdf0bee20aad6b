use crate::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

pub fn leaf(values: &[f32]) -> Tensor {
    let tensor = vector(values);
    unsafe { check(tl_tensor_set_requires_grad(tensor.0, true)) }.unwrap();
    tensor
}

pub fn requires_grad(tensor: &Tensor) -> bool {
    get(|out| unsafe { tl_tensor_requires_grad(tensor.0, out) }).unwrap()
}

fn grad(tensor: &Tensor) -> Option<Vec<f32>> {
    let handle = get(|out| unsafe { tl_tensor_grad(tensor.0, out) }).unwrap();
    (!handle.is_null()).then(|| Tensor(handle).values())
}

fn backward(output: &Tensor, gradient: &[f32], flags: tl_grad_flags) -> Result<(), Error> {
    unsafe { check(tl_autograd_backward(&output.0, &vector(gradient).0, 1, flags)) }
}

fn derive(output: &Tensor, input: &Tensor, flags: tl_grad_flags) -> Result<Tensor, Error> {
    get(|out| unsafe { tl_autograd_grad(&output.0, null(), 1, &input.0, 1, flags, out) }).map(Tensor)
}

#[test]
fn backward_gathers_gradients_until_the_graph_is_freed() {
    let x = leaf(&[1., 2.]);
    let square = call("aten::mul.Tensor", &[x.value(), x.value()]);
    assert_eq!((grad(&x), requires_grad(&square)), (None, true));
    assert_fails(derive(&square, &x, 0), TL_ERROR_OTHER, "scalar outputs");
    backward(&square, &[1., 10.], TL_GRAD_RETAIN_GRAPH).unwrap();
    backward(&square, &[1., 1.], 0).unwrap();
    assert_eq!(grad(&x), Some(vec![4., 44.]));
    assert_fails(backward(&square, &[1., 1.], 0), TL_ERROR_OTHER, "second time");
    assert_fails(unsafe { check(tl_tensor_set_grad(x.0, vector(&[1.]).0)) }, TL_ERROR_VALUE, "the gradient is");
    unsafe { check(tl_tensor_set_grad(x.0, null())) }.unwrap();
    assert_eq!(grad(&x), None);
}

#[test]
fn grad_gives_higher_derivatives_and_changes_no_tensor() {
    let (x, unused) = (leaf(&[2.]), leaf(&[1.]));
    let cube = call("aten::pow.Tensor_Scalar", &[x.value(), V::int(3)]);
    let first = derive(&cube, &x, TL_GRAD_CREATE_GRAPH).unwrap();
    assert!(derive(&cube, &unused, TL_GRAD_ALLOW_UNUSED | TL_GRAD_RETAIN_GRAPH).unwrap().0.is_null());
    assert_fails(derive(&cube, &x, 64), TL_ERROR_VALUE, "not a set of TL_GRAD_ flags");
    let second = derive(&first, &x, 0).unwrap();
    assert_eq!((first.values(), second.values(), grad(&x)), (vec![12.], vec![12.], None));
}

/// Squares its input, and claims that the derivative is 100 times the input.
#[derive(Default)]
pub struct Square {
    pub fails_in: Option<&'static str>,
    pub freed: AtomicU32,
}

impl Square {
    pub fn apply(&self, input: &Tensor) -> Result<Tensor, Error> {
        let context = std::ptr::from_ref(self).cast_mut().cast();
        let function =
            tl_function { forward: Some(step::<true>), backward: Some(step::<false>), deleter: Some(free), context };
        get(|out| unsafe { tl_function_apply(function, &input.0, 1, out, 1) }).map(Tensor)
    }

    fn run(&self, is_forward: bool, run: *mut tl_function_call, input: Tensor) -> Result<Tensor, Error> {
        if self.fails_in == Some(if is_forward { "forward" } else { "backward" }) {
            return get(|_| unsafe { tl_error_new(TL_ERROR_INDEX, c"my own words".as_ptr()) });
        }
        if is_forward {
            unsafe { check(tl_function_save(run, input.0)) }?;
            return Ok(call("aten::square", &[input.value()]));
        }
        assert!(get(|out| unsafe { tl_function_needs_grad(run, 0, out) })?);
        assert_fails(get(|out| unsafe { tl_function_saved(run, 1, out) }), TL_ERROR_INDEX, "no saved tensor 1");
        assert_fails(
            unsafe { check(tl_function_save(run, input.0)) },
            TL_ERROR_VALUE,
            "only a custom function's forward",
        );
        let saved = Tensor(get(|out| unsafe { tl_function_saved(run, 0, out) })?);
        Ok(call("aten::mul.Scalar", &[call("aten::mul.Tensor", &[saved.value(), input.value()]).value(), V::int(100)]))
    }
}

unsafe extern "C" fn step<const IS_FORWARD: bool>(
    context: *mut c_void,
    run: *mut tl_function_call,
    inputs: *const *mut tl_tensor,
    _: usize,
    outputs: *mut *mut tl_tensor,
    _: usize,
) -> *mut tl_error {
    unsafe {
        let outcome = (*context.cast::<Square>()).run(IS_FORWARD, run, Tensor::retain(*inputs));
        outcome.map(|output| *outputs = output.into_raw()).err().map_or(null_mut(), Error::into_raw)
    }
}

unsafe extern "C" fn free(context: *mut c_void) {
    unsafe { &*context.cast::<Square>() }.freed.fetch_add(1, SeqCst);
}

#[test]
fn a_custom_function_has_its_own_gradient_and_lives_as_long_as_the_graph() {
    let (function, x) = (Square::default(), leaf(&[3.]));
    let output = function.apply(&x).unwrap();
    backward(&output, &[2.], 0).unwrap();
    assert_eq!((output.values(), grad(&x), function.freed.load(SeqCst)), (vec![9.], Some(vec![600.]), 0));
    drop(output);
    assert_eq!(function.freed.load(SeqCst), 1);
}

#[test]
fn an_error_of_a_callback_comes_back_whole() {
    for step in ["forward", "backward"] {
        let function = Square { fails_in: Some(step), ..Square::default() };
        let outcome = function.apply(&leaf(&[3.])).and_then(|output| backward(&output, &[1.], 0));
        assert_fails(outcome, TL_ERROR_INDEX, "my own words");
        assert_eq!(function.freed.load(SeqCst), 1, "{step}");
    }
}

#[test]
fn a_custom_function_can_write_to_its_input_and_give_what_has_no_gradient() {
    unsafe extern "C" fn negate(
        _: *mut c_void,
        run: *mut tl_function_call,
        inputs: *const *mut tl_tensor,
        input_count: usize,
        outputs: *mut *mut tl_tensor,
        _: usize,
    ) -> *mut tl_error {
        unsafe {
            let is_forward = input_count == 1;
            *outputs = call(if is_forward { "aten::neg_" } else { "aten::neg" }, &[V::tensor(*inputs)]).into_raw();
            if is_forward {
                *outputs.add(1) = vector(&[5.]).into_raw();
                check(tl_function_mark_dirty(run, *inputs)).unwrap();
                check(tl_function_mark_non_differentiable(run, *outputs.add(1))).unwrap();
            }
        }
        null_mut()
    }
    let x = leaf(&[3.]);
    let copy = call("aten::clone", &[x.value()]);
    let function = tl_function { forward: Some(negate), backward: Some(negate), deleter: None, context: null_mut() };
    let outputs: [_; 2] =
        get(|out: *mut [_; 2]| unsafe { tl_function_apply(function, &copy.0, 1, out.cast(), 2) }).unwrap();
    let [negated, flag] = outputs.map(Tensor);
    backward(&copy, &[1.], 0).unwrap();
    assert_eq!((negated.0, grad(&x), requires_grad(&flag)), (copy.0, Some(vec![-1.]), false));
}

#[test]
fn a_kernel_that_writes_to_a_saved_tensor_stops_the_backward_pass() {
    let define = |schema| define_operator(schema, c"CPU", |_| Ok(())).unwrap();
    define(c"writes::nothing(Tensor x) -> ()");
    define(c"writes::one(Tensor(a!) x) -> ()");
    define(c"writes::maybe(Tensor(a!)? x) -> ()");
    define(c"writes::each(Tensor(a!)[] x) -> ()");
    for name in ["nothing", "one", "maybe", "each"] {
        let (x, saved) = (leaf(&[1.]), vector(&[3.]));
        let product = call("aten::mul.Tensor", &[x.value(), saved.value()]);
        let list = [saved.value()];
        try_call(&format!("writes::{name}"), &[if name == "each" { V::list(&list) } else { list[0] }]).unwrap();
        match name {
            "nothing" => backward(&product, &[1.], 0).unwrap(),
            _ => assert_fails(backward(&product, &[1.], 0), TL_ERROR_OTHER, "modified by an inplace operation"),
        }
    }
}
