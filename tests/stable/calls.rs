//! Calls of ATen's operators, which show that libtorch reads each kind of value as it was meant.

use crate::*;

#[test]
fn tensors_go_in_and_come_out() {
    let mut stack = [value(tensor(&[1., 2., 3.])), value(tensor(&[4., 5., 6.]))];
    call(c"aten::mul", c"Tensor", &mut stack).unwrap();
    assert_eq!(result::<f64>(&stack), [4., 10., 18.]);
}

#[test]
fn libtorch_reads_strings_lists_and_optionals() {
    let mut stack = [value(tensor(&[7., -7.])), value(tensor(&[2., 2.])), value(Some("floor".to_owned()))];
    call(c"aten::div", c"Tensor_mode", &mut stack).unwrap();
    assert_eq!(result::<f64>(&stack), [3., -4.]);

    let mut stack = [value(vec![tensor(&[1.]), tensor(&[2., 3.])]), value(-1i64)];
    call(c"aten::cat", c"", &mut stack).unwrap();
    assert_eq!(result::<f64>(&stack), [1., 2., 3.]);

    let mut stack = [value(tensor(&[f64::NAN, 1.])), value(Some(2.5)), value(None::<f64>), value(None::<f64>)];
    call(c"aten::nan_to_num", c"", &mut stack).unwrap();
    assert_eq!(result::<f64>(&stack), [2.5, 1.]);
}

#[test]
fn libtorch_reads_a_dtype_and_a_device() {
    let ones = |device_type| {
        let (dtype, device) = (unsafe { aoti_torch_dtype_int16() }, Device { device_type, index: -1 });
        let mut stack =
            [value(vec![2i64]), value(Some(dtype)), value(None::<i32>), value(Some(device)), value(Some(false))];
        call(c"aten::ones", c"", &mut stack).unwrap();
        stack
    };
    assert_eq!(result::<i16>(&ones(unsafe { aoti_torch_device_type_cpu() })), [1, 1]);
    unsafe {
        let on_meta = AtenTensorHandle::from_ivalue(ones(aoti_torch_device_type_meta())[0]).unwrap();
        let mut device_type = 0;
        check(aoti_torch_get_device_type(on_meta, &mut device_type)).unwrap();
        assert_eq!(device_type, aoti_torch_device_type_meta());
        check(aoti_torch_delete_tensor_object(on_meta)).unwrap();
    }
}

#[test]
fn complex_numbers_pass_by_value() {
    let (small, large) = (c10_complex64 { real: 1.5, imag: -2. }, c10_complex128 { real: 3., imag: 4.5 });
    let (mut first, mut second, mut read) = (null_mut(), null_mut(), c10_complex64::default());
    unsafe {
        check(aoti_torch_scalar_to_tensor_complex64(small, &mut first)).unwrap();
        check(aoti_torch_scalar_to_tensor_complex128(large, &mut second)).unwrap();
        check(aoti_torch_item_complex64(first, &mut read)).unwrap();
    }
    assert_eq!((read, elements(first), elements(second)), (small, vec![small], vec![large]));
}

#[test]
fn a_failure_has_libtorchs_message_where_the_release_keeps_one() {
    let error =
        call(c"aten::mul", c"Tensor", &mut [value(tensor(&[1., 2.])), value(tensor(&[1., 2., 3.]))]).unwrap_err();
    let part = if series() >= (2, 13) { "must match the size of tensor b (3)" } else { "to standard error" };
    assert!(error.message().contains(part), "{error}");
    // The ABI has no `Scalar`.
    assert!(call(c"aten::add", c"Tensor", &mut [value(tensor(&[1.])), value(tensor(&[1.])), value(1i64)]).is_err());
}

#[test]
fn a_function_of_an_absent_backend_is_an_error_that_names_it() {
    let error = check(unsafe { aoti_torch_create_xpu_guard(0, &mut null_mut()) }).unwrap_err();
    assert!(error.message().contains("does not have aoti_torch_create_xpu_guard"), "{error}");
}

#[test]
fn the_functions_for_cuda_are_found_if_its_library_is_loaded() {
    let has_cuda = std::fs::read_to_string("/proc/self/maps").unwrap().contains("libtorch_cuda.so");
    let outcome = check(unsafe { aoti_torch_cuda_caching_allocator_raw_delete(null_mut()) });
    assert_eq!(outcome.is_ok(), has_cuda, "{outcome:?}");
}
