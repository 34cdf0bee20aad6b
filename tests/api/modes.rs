use crate::autograd::{leaf, requires_grad};
use crate::*;
use std::ffi::c_void;
use std::sync::Mutex;

fn within<T>(mode: impl FnOnce(*mut *mut tl_mode) -> *mut tl_error, body: impl FnOnce() -> T) -> T {
    let (mode, result) = (get(mode).unwrap(), body());
    unsafe { tl_mode_free(mode) };
    result
}

#[test]
fn no_grad_and_inference_mode_hold_on_one_thread_until_freed() {
    let x = leaf(&[1.]);
    let flags = || unsafe { [tl_mode_is_grad, tl_mode_is_inference].map(|ask| get(|out| ask(out)).unwrap()) };
    let state = || (requires_grad(&call("aten::neg", &[x.value()])), flags());
    unsafe {
        assert_eq!(within(|out| tl_mode_grad(false, out), state), (false, [false, false]));
        assert_eq!(within(|out| tl_mode_inference(true, out), state), (false, [false, true]));
        assert_eq!(within(|out| tl_mode_grad(false, out), || std::thread::spawn(flags).join().unwrap()), [true, false]);
    }
    assert_eq!(state(), (true, [true, false]));
}

#[test]
fn autocast_lowers_a_matrix_product() {
    let x = Tensor::floats(&[2.], &[1, 1]);
    let is_on = || get(|out| unsafe { tl_mode_is_autocast(TL_DEVICE_CPU, out) }).unwrap();
    let state = || (call("aten::mm", &[x.value(), x.value()]).dtype(), is_on());
    let autocast = |dtype| move |out| unsafe { tl_mode_autocast(TL_DEVICE_CPU, dtype, true, out) };
    assert_eq!(within(autocast(TL_DTYPE_BFLOAT16), state), (TL_DTYPE_BFLOAT16, true));
    assert_eq!(state(), (TL_DTYPE_FLOAT32, false));
    assert_fails(get(autocast(TL_DTYPE_INT8)), TL_ERROR_TYPE, "float16 or bfloat16");
}

#[test]
fn modes_can_be_set_with_no_guard() {
    let (x, matrix) = (leaf(&[1.]), Tensor::floats(&[2.], &[1, 1]));
    for (is_on, dtype, depth) in [(true, TL_DTYPE_BFLOAT16, 1), (false, TL_DTYPE_FLOAT32, 0)] {
        unsafe {
            check(tl_mode_set_grad(!is_on)).and(check(tl_mode_set_autocast(TL_DEVICE_CPU, is_on))).unwrap();
            assert_eq!(get(|out| tl_autocast_nest(is_on, out)).unwrap(), depth);
            check(tl_autocast_clear_cache()).unwrap();
        }
        assert_eq!(requires_grad(&call("aten::neg", &[x.value()])), !is_on);
        assert_eq!(call("aten::mm", &[matrix.value(), matrix.value()]).dtype(), dtype);
    }
}

/// The only test that draws from the default generator.
#[test]
fn seeds_and_states_repeat_the_numbers() {
    let draw = |generator| shown("aten::rand.generator", &[V::int_list(&[3]), generator]);
    unsafe {
        let own = get(|out| tl_generator_new(CPU, 7, out)).unwrap();
        let first = draw(V::generator(own));
        let state = Tensor(get(|out| tl_generator_state(own, out)).unwrap());
        let second = draw(V::generator(own));
        assert_ne!(first, second);
        check(tl_generator_set_seed(own, 7)).unwrap();
        assert_eq!(draw(V::generator(own)), first);
        check(tl_generator_set_state(own, state.0)).unwrap();
        assert_eq!(draw(V::generator(own)), second);
        assert!(check(tl_generator_set_state(own, vector(&[1.]).0)).is_err());

        check(tl_manual_seed(7)).unwrap();
        let default = get(|out| tl_generator_default(CPU, out)).unwrap();
        assert_eq!((draw(V::NONE), get(|out| tl_generator_seed(default, out)).unwrap()), (first, 7));
        [own, default].into_iter().for_each(|generator| tl_generator_free(generator));
    }
}

#[test]
fn thread_counts_are_set_and_checked() {
    unsafe {
        check(tl_set_threads(3)).unwrap();
        assert_eq!(get(|out| tl_threads(out)).unwrap(), 3);
        assert!(get(|out| tl_interop_threads(out)).unwrap() > 0);
        assert_fails(check(tl_set_threads(0)), TL_ERROR_VALUE, "use 1 to 1024");
        assert_fails(check(tl_set_interop_threads(i32::MAX)), TL_ERROR_VALUE, "use 1 to 1024");
    }
}

#[test]
fn warnings_of_any_thread_go_to_the_callback_until_it_is_unset() {
    static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    unsafe extern "C" fn note(_: *mut c_void, warning: *const tl_warning) {
        SEEN.lock().unwrap().push(text(unsafe { (*warning).message }));
    }
    let warn = || {
        let x = vector(&[1., 2.]);
        call("aten::neg.out", &[x.value(), vector(&[0.; 13]).value()]);
    };
    let count = || SEEN.lock().unwrap().iter().filter(|message| message.contains("[13]")).count();
    unsafe {
        check(tl_warnings_set_always(true)).unwrap();
        check(tl_warnings_set_callback(Some(note), null_mut())).unwrap();
        warn();
        std::thread::spawn(warn).join().unwrap();
        check(tl_warnings_set_callback(None, null_mut())).unwrap();
    }
    warn();
    assert_eq!(count(), 2);
}
