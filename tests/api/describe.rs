use crate::*;
use std::ffi::CString;

#[test]
fn every_dtype_has_a_name_that_parses_and_holds_its_bytes() {
    let count = unsafe { tl_dtype_count() };
    assert!(count > TL_DTYPE_QUINT2X4);
    for dtype in 0..count {
        let name = get_text(|out| unsafe { tl_dtype_name(dtype, out) }).unwrap();
        let dotted = CString::new(format!("torch.{name}")).unwrap();
        assert_eq!(get(|out| unsafe { tl_dtype_parse(dotted.as_ptr(), out) }).unwrap(), dtype);
        let data = vec![1; 3 * get(|out| unsafe { tl_dtype_size(dtype, out) }).unwrap()];
        match Tensor::new(&data, dtype, &[3]) {
            Ok(tensor) => assert_eq!((tensor.dtype(), tensor.read(data.len()).unwrap()), (dtype, data), "{name}"),
            Err(error) => assert!(name.starts_with('q') && error.message().contains("needs a scale"), "{error}"),
        }
    }
    assert_fails(get(|out| unsafe { tl_dtype_parse(c"f32".as_ptr(), out) }), TL_ERROR_TYPE, "such as float32");
}

#[test]
fn newer_dtypes_convert_or_name_their_release() {
    for (dtype, major, minor) in [(TL_DTYPE_BFLOAT16, 1, 13), (TL_DTYPE_FLOAT8_E4M3FN, 2, 1), (TL_DTYPE_UINT32, 2, 3)] {
        let converted = vector(&[1., 6.]).cast(dtype);
        if is_at_least(major, minor) {
            assert_eq!(converted.map(|tensor| (tensor.dtype(), tensor.values())).unwrap(), (dtype, vec![1., 6.]));
        } else {
            assert_fails(converted, TL_ERROR_UNSUPPORTED, &format!("needs libtorch {major}.{minor}"));
        }
    }
}

#[test]
fn a_view_describes_itself() {
    let whole = Tensor::floats(&[0., 1., 2., 3., 4., 5.], &[2, 3]);
    let view = call("aten::slice.Tensor", &[whole.value(), V::int(1), V::int(1)]);
    let mut strides = null();
    unsafe {
        let dim = get(|dim| tl_tensor_strides(view.0, &mut strides, dim)).unwrap();
        assert_eq!((view.sizes(), std::slice::from_raw_parts(strides, dim)), (vec![2, 2], &[3, 1][..]));
        assert_eq!(get(|out| tl_tensor_dim(view.0, out)).unwrap(), 2);
        assert_eq!(get(|out| tl_tensor_storage_offset(view.0, out)).unwrap(), 1);
        assert!(!get(|out| tl_tensor_is_contiguous(view.0, TL_MEMORY_FORMAT_CONTIGUOUS, out)).unwrap());
        assert_fails(get(|out| tl_tensor_is_contiguous(view.0, 99, out)), TL_ERROR_VALUE, "not a memory format");
        assert_eq!(*get(|out| tl_tensor_data(view.0, out)).unwrap().cast::<f32>(), 1.);
    }
    assert_eq!(view.values(), [1., 2., 4., 5.]);
}

#[test]
fn layouts_and_memory_formats_show() {
    let image = Tensor::floats(&[1.; 8], &[1, 2, 2, 2]);
    let last = call("aten::contiguous", &[image.value(), V::int(TL_MEMORY_FORMAT_CHANNELS_LAST.into())]);
    assert_eq!(get(|out| unsafe { tl_tensor_memory_format(last.0, out) }).unwrap(), TL_MEMORY_FORMAT_CHANNELS_LAST);
    let sparse = call("aten::to_sparse", &[image.value()]);
    assert_eq!(get(|out| unsafe { tl_tensor_layout(sparse.0, out) }).unwrap(), TL_LAYOUT_SPARSE_COO);
    assert!(get(|out| unsafe { tl_tensor_data(sparse.0, out) }).is_err() && sparse.read(32).is_err());
}

#[test]
fn checked_copies_need_just_the_dtype_and_length() {
    let (tensor, mut buffer) = (vector(&[1., 2.]), [5f32, 6., 7.]);
    let data = buffer.as_mut_ptr().cast();
    unsafe {
        assert_fails(check(tl_tensor_read(tensor.0, TL_DTYPE_INT32, data, 8)), TL_ERROR_TYPE, "float32");
        assert_fails(check(tl_tensor_read(tensor.0, TL_DTYPE_FLOAT32, data, 4)), TL_ERROR_VALUE, "8 bytes");
        assert_fails(check(tl_tensor_write(tensor.0, TL_DTYPE_FLOAT32, data, 12)), TL_ERROR_VALUE, "8 bytes");
        assert_eq!(tensor.values(), [1., 2.]);
        check(tl_tensor_write(tensor.0, TL_DTYPE_FLOAT32, data, 8)).unwrap();
        check(tl_tensor_read(tensor.0, TL_DTYPE_FLOAT32, data.byte_add(4), 8)).unwrap();
    }
    assert_eq!(buffer, [5., 5., 6.]);
}

#[test]
fn a_packed_dtype_is_not_read_past_its_end() {
    let x = vector(&[1.; 64]);
    let arguments = [x.value(), V::double(1.), V::int(0), V::int(TL_DTYPE_QUINT4X2.into())];
    let packed = call("aten::quantize_per_tensor", &arguments);
    assert_fails(packed.read(64), TL_ERROR_VALUE, "has only 32 bytes");
}

#[test]
fn printing_keeps_imaginary_parts_and_a_lazy_conjugate_has_no_data() {
    let complex = Tensor::new(&bytes(&[3., 7.]), TL_DTYPE_COMPLEX64, &[1]).unwrap();
    let conjugate = call("aten::conj", &[complex.value()]);
    let printed = get_text(|out| unsafe { tl_tensor_to_string(conjugate.0, out) }).unwrap();
    assert!(printed.contains(" 3") && printed.contains("-7"), "{printed}");
    assert_fails(get(|out| unsafe { tl_tensor_data(conjugate.0, out) }), TL_ERROR_VALUE, "resolve_conj");
}

#[test]
fn the_undefined_tensor_stands_for_none_and_a_narrow_print_has_more_lines() {
    let undefined = Tensor(get(|out| unsafe { tl_tensor_undefined(out) }).unwrap());
    let row = Tensor::floats(&[1.5; 8], &[1, 8]);
    assert_eq!(call("aten::linear", &[row.value(), row.value(), undefined.value()]).sizes(), [1, 1]);
    let lines = |width| get_text(|out| unsafe { tl_tensor_format(row.0, width, out) }).map(|text| text.lines().count());
    assert!(lines(20).unwrap() > lines(200).unwrap());
    assert_fails(lines(0), TL_ERROR_VALUE, "20 or more");
}
