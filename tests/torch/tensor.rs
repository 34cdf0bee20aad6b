use crate::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

impl Tensor {
    fn add(&self, other: &Self) -> Result<Self, Error> {
        get(|out| unsafe { tl_tensor_add(self.0, other.0, out) }).map(Self)
    }
}

#[test]
fn a_sum_broadcasts_and_describes_itself() {
    let sum = Tensor::floats(&[1., 2., 3.], &[3]).add(&Tensor::floats(&[10., 20.], &[2, 1])).unwrap();
    assert_eq!(sum.read(24).unwrap(), bytes(&[11., 12., 13., 21., 22., 23.]));
    unsafe {
        let mut sizes = null();
        let dim = get(|dim| tl_tensor_sizes(sum.0, &mut sizes, dim)).unwrap();
        assert_eq!(std::slice::from_raw_parts(sizes, dim), [2, 3]);
        assert_eq!(get(|out| tl_tensor_numel(sum.0, out)).unwrap(), 6);
        assert_eq!(get(|out| tl_tensor_dtype(sum.0, out)).unwrap(), TL_DTYPE_FLOAT32);
        assert_eq!(get(|out| tl_tensor_device(sum.0, out)).unwrap(), device(c"cpu").unwrap());
    }
}

#[test]
fn scalars_empty_tensors_and_other_dtypes_keep_their_bytes() {
    for (data, dtype, sizes) in [
        (&[7; 8][..], TL_DTYPE_INT64, &[][..]),
        (&[], TL_DTYPE_FLOAT64, &[0, 3]),
        (&[1, 0], TL_DTYPE_BOOL, &[2]),
        (&[1, 2], TL_DTYPE_BFLOAT16, &[1]),
    ] {
        assert_eq!(Tensor::new(data, dtype, sizes).unwrap().read(data.len()).unwrap(), data);
    }
}

#[test]
fn a_moved_tensor_is_a_reference_of_its_own() {
    let on_cpu = Tensor::floats(&[4.], &[1]).to(device(c"cpu").unwrap()).unwrap();
    assert_eq!(on_cpu.read(4).unwrap(), bytes(&[4.]));
    let on_meta = on_cpu.to(device(c"meta").unwrap()).unwrap();
    assert_eq!(get(|out| unsafe { tl_tensor_device(on_meta.0, out) }).unwrap().kind, TL_DEVICE_META);
    assert!(on_meta.read(4).unwrap_err().message().contains("meta"));
}

#[test]
fn libtorchs_exception_becomes_a_message_with_its_backtrace_apart() {
    let error = Tensor::floats(&[0.; 2], &[2]).add(&Tensor::floats(&[0.; 3], &[3])).err().unwrap();
    assert!(error.message().contains("must match") && !error.message().contains('\n'), "{error}");
    assert!(error.backtrace().contains("infer_size"), "{}", error.backtrace());
}

#[test]
fn bad_arguments_are_errors() {
    assert_fails(Tensor::new(&[0; 4], TL_DTYPE_FLOAT32, &[2]), TL_ERROR_VALUE, "has 8 bytes, but the data has 4");
    assert_fails(Tensor::new(&[0; 4], TL_DTYPE_FLOAT32, &[-1, -1]), TL_ERROR_VALUE, "negative");
    assert_fails(Tensor::new(&[], TL_DTYPE_FLOAT32, &[1 << 62, 4]), TL_ERROR_VALUE, "overflow");
    assert_fails(Tensor::new(&[0], TL_DTYPE_UINT8, &[1; 65]), TL_ERROR_VALUE, "at most 64");
    assert_fails(Tensor::new(&[0], 999, &[1]), TL_ERROR_TYPE, "not a dtype");
    let tensor = Tensor::floats(&[1., 2.], &[2]);
    assert_fails(tensor.read(7), TL_ERROR_VALUE, "room for 7");
    assert_fails(tensor.add(&Tensor(null_mut())), TL_ERROR_VALUE, "`right` is null");
    unsafe {
        assert_fails(check(tl_tensor_add(tensor.0, tensor.0, null_mut())), TL_ERROR_VALUE, "`out` is null");
        assert_fails(check(tl_tensor_copy_data(tensor.0, null_mut(), 8)), TL_ERROR_VALUE, "`data` is null");
        assert_fails(
            get(|out| tl_tensor_from_data(null(), 4, TL_DTYPE_INT32, null(), 1, out)),
            TL_ERROR_VALUE,
            "`sizes` is null",
        );
        assert_eq!((tl_error_kind(null()), CStr::from_ptr(tl_error_message(null()))), (TL_ERROR_NONE, c""));
        tl_error_free(null_mut());
        tl_string_free(null_mut());
        tl_device_guard_free(null_mut());
    }
}
