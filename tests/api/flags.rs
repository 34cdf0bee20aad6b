use crate::*;

fn is_on(flag: tl_flag) -> bool {
    get(|out| unsafe { tl_flag_get(flag, out) }).unwrap()
}

fn set(flag: tl_flag, enabled: bool) {
    unsafe { check(tl_flag_set(flag, enabled)) }.unwrap();
}

/// One test, since the flags belong to the process.
#[test]
fn each_flag_changes_alone_and_determinism_refuses_an_operator() {
    let all = [
        TL_FLAG_DETERMINISTIC,
        TL_FLAG_DETERMINISTIC_WARN_ONLY,
        TL_FLAG_CUDNN_BENCHMARK,
        TL_FLAG_CUDNN_DETERMINISTIC,
        TL_FLAG_CUDNN_TF32,
    ];
    let defaults = all.map(is_on);
    assert_eq!(defaults, [false, false, false, false, true]);
    for (flag, default) in all.into_iter().zip(defaults) {
        set(flag, !default);
        assert_eq!(all.map(is_on), std::array::from_fn(|index| defaults[index] != (all[index] == flag)));
        set(flag, default);
    }

    let (x, index) = (vector(&[1.]), vector(&[0.]).cast(TL_DTYPE_INT64).unwrap());
    let put = || try_call("aten::put_", &[x.value(), index.value(), vector(&[2.]).value()]);
    set(TL_FLAG_DETERMINISTIC, true);
    let refused = put();
    set(TL_FLAG_DETERMINISTIC, false);
    assert_fails(refused, TL_ERROR_OTHER, "deterministic");
    assert_eq!(put().unwrap()[0].to_string(), "<2>");
    assert_fails(unsafe { check(tl_flag_set(0, true)) }, TL_ERROR_VALUE, "0 is not a flag");

    for precision in [TL_PRECISION_MEDIUM, TL_PRECISION_HIGH, TL_PRECISION_HIGHEST] {
        unsafe { check(tl_set_matmul_precision(precision)) }.unwrap();
        assert_eq!(get(|out| unsafe { tl_matmul_precision(out) }).unwrap(), precision);
    }
    assert_fails(unsafe { check(tl_set_matmul_precision(3)) }, TL_ERROR_VALUE, "3 is not a precision");
}

#[test]
fn capabilities_engines_and_the_executors_switches_are_known_by_name() {
    unsafe {
        assert_eq!(get(|out| tl_capability(c"xla".as_ptr(), out)).unwrap(), 0);
        assert_fails(get(|out| tl_capability(c"abacus".as_ptr(), out)), TL_ERROR_NOT_FOUND, "openmp mkl");
        assert_fails(check(tl_set_quantized_engine(c"abacus".as_ptr())), TL_ERROR_UNSUPPORTED, "it has:");
        for is_on in [false, true] {
            check(tl_script_flag_set(TL_SCRIPT_OPTIMIZE, is_on)).unwrap();
            assert_eq!(get(|out| tl_script_flag_get(TL_SCRIPT_OPTIMIZE, out)).unwrap(), is_on);
        }
        assert_fails(check(tl_script_flag_set(0, true)), TL_ERROR_VALUE, "0 is not a switch");
    }
}
