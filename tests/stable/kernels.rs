//! Operators whose kernels are Rust, which show that what libtorch writes on a stack is read as it was meant.

use crate::*;

type Kernel = unsafe extern "C-unwind" fn(*mut StableIValue, u64, u64);

fn define(name: &CStr, schema: &CStr, kernel: Kernel) {
    let (namespace, file, mut library) = (c"stable_tests".as_ptr(), c"kernels.rs".as_ptr(), null_mut());
    unsafe {
        check(aoti_torch_library_init_fragment(namespace, file, line!(), &mut library)).unwrap();
        check(aoti_torch_library_def(library, schema.as_ptr())).unwrap();
        check(torch_library_impl(library, name.as_ptr(), Some(kernel), TORCH_FEATURE_VERSION)).unwrap();
    }
}

#[test]
fn a_kernel_gets_each_kind_of_value_and_returns_some() {
    unsafe extern "C-unwind" fn describe(stack: *mut StableIValue, inputs: u64, _: u64) {
        unsafe {
            let stack = std::slice::from_raw_parts_mut(stack, inputs as usize);
            let seen = (
                bool::from_ivalue(stack[0]).unwrap(),
                f64::from_ivalue(stack[1]).unwrap(),
                String::from_ivalue(stack[2]).unwrap(),
                Vec::<Option<i64>>::from_ivalue(stack[3]).unwrap(),
                Option::<Device>::from_ivalue(stack[4]).unwrap().map(|device| device.index),
            );
            stack[0] = value(Some(vec![format!("{seen:?}"), String::new()]));
        }
    }
    define(c"describe", c"describe(bool a, float b, str c, int?[] d, Device? e) -> str[]?", describe);
    let device = Device { device_type: unsafe { aoti_torch_device_type_cuda() }, index: 3 };
    // A wrong allocator would damage the heap within so many calls.
    for _ in 0..10_000 {
        let mut stack =
            [value(true), value(-0.5), value("é\0x".to_owned()), value(vec![Some(-3i64), None]), value(Some(device))];
        call(c"stable_tests::describe", c"", &mut stack).unwrap();
        let said = unsafe { Option::<Vec<String>>::from_ivalue(stack[0]) }.unwrap().unwrap();
        assert_eq!(said, [r#"(true, -0.5, "é\0x", [Some(-3), None], Some(3))"#, ""]);
    }
}

#[test]
fn a_kernels_error_reaches_its_caller() {
    unsafe extern "C-unwind" fn refuse(_: *mut StableIValue, _: u64, _: u64) {
        unsafe { aoti_torch_check(false, c"refuse".as_ptr(), c"kernels.rs".as_ptr(), line!(), c"no, thanks".as_ptr()) };
    }
    define(c"refuse", c"refuse(int a) -> ()", refuse);
    let error = call(c"stable_tests::refuse", c"", &mut [value(1i64)]).unwrap_err();
    assert_eq!(error.message().contains("no, thanks"), series() >= (2, 13), "{error}");
}
