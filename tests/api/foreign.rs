use crate::*;
use proptest::prelude::*;
use std::cell::Cell;
use std::ffi::c_void;

unsafe extern "C" fn count(counter: *mut c_void) {
    unsafe { *counter.cast::<u32>() += 1 }
}

fn over(values: &mut [f32], freed: &Cell<u32>, sizes: &[i64], strides: *const i64) -> Result<Tensor, Error> {
    let (data, length) = (values.as_mut_ptr().cast(), size_of_val(values));
    let memory = tl_memory { data, length, device: CPU, deleter: Some(count), context: freed.as_ptr().cast() };
    get(|out| unsafe { tl_tensor_from_memory(memory, TL_DTYPE_FLOAT32, sizes.as_ptr(), strides, sizes.len(), out) })
        .map(Tensor)
}

#[test]
fn foreign_memory_is_shared_and_freed_after_its_last_view() {
    let (mut values, freed) = ([1., 2., 3., 4.], Cell::new(0));
    let view = call("aten::t", &[over(&mut values, &freed, &[2, 2], null()).unwrap().value()]);
    assert_eq!((shown("aten::neg_", &[view.value()]), freed.get()), ("<-1 -3 -2 -4>".into(), 0));
    assert!(try_call("aten::resize_", &[view.value(), V::int_list(&[100])]).is_err());
    drop(view);
    assert_eq!((values, freed.get()), ([-1., -2., -3., -4.], 1));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_sizes_and_strides_stay_within_the_memory_and_free_it_once(
        shape in prop::collection::vec(prop::array::uniform2(prop_oneof![8 => -1..4i64, 1 => Just(i64::MAX), 1 => Just(1 << 62)]), 0..4),
    ) {
        let (sizes, strides): (Vec<_>, Vec<_>) = shape.iter().map(|[size, stride]| (*size, *stride)).unzip();
        let (mut values, freed) = ([7.; 6], Cell::new(0));
        let reach = shape.iter().map(|[size, stride]| i128::from(size - 1) * i128::from(*stride)).fold(0, i128::saturating_add);
        match over(&mut values, &freed, &sizes, strides.as_ptr()) {
            Ok(tensor) => assert!(tensor.sizes() == sizes && (sizes.contains(&0) || reach < 6)),
            Err(_) => assert!(reach >= 6 || shape.as_flattened().iter().any(|number| !(0..4).contains(number))),
        }
        assert_eq!(freed.get(), 1);
    }
}

#[test]
fn dlpack_shares_memory_both_ways() {
    let original = call("aten::t", &[Tensor::floats(&[1., 2., 3., 4., 5., 6.], &[2, 3]).value()]);
    unsafe {
        let managed = get(|out| tl_tensor_to_dlpack(original.0, out)).unwrap();
        let view = (*managed).view;
        assert_eq!(
            (view.device_type, view.dim, view.type_code, view.type_bits, *view.strides.add(1)),
            (1, 2, 2, 32, 3)
        );
        let first = Tensor(get(|out| tl_tensor_from_dlpack(managed, out)).unwrap());
        let versioned = get(|out| tl_tensor_to_dlpack_versioned(first.0, out)).unwrap();
        let second = Tensor(get(|out| tl_tensor_from_dlpack_versioned(versioned, out)).unwrap());
        call("aten::neg_", &[second.value()]);
    }
    assert_eq!(original.values(), [-1., -4., -2., -5., -3., -6.]);
}

#[test]
fn a_refused_dlpack_tensor_is_freed_once() {
    unsafe extern "C" fn deleter(managed: *mut tl_dlpack_versioned) {
        unsafe { count((*managed).manager) }
    }
    type Damage = fn(&mut tl_dlpack_versioned);
    let cases: [(Damage, _, _); 6] = [
        (|managed| managed.major = 2, TL_ERROR_UNSUPPORTED, "DLPack 2"),
        (|managed| managed.flags = 1, TL_ERROR_VALUE, "read-only"),
        (|managed| managed.view.type_bits = 7, TL_ERROR_TYPE, "7 bits"),
        (|managed| managed.view.dim = -1, TL_ERROR_VALUE, "-1 dimensions"),
        (|managed| managed.view.byte_offset = 1, TL_ERROR_VALUE, "not aligned"),
        (|managed| managed.view.device_type = 99, TL_ERROR_NOT_IMPLEMENTED, "device type 99"),
    ];
    let tensor = vector(&[1.]);
    let real = get(|out| unsafe { tl_tensor_to_dlpack_versioned(tensor.0, out) }).unwrap();
    for (damage, kind, part) in cases {
        let mut freed = 0u32;
        let mut managed =
            tl_dlpack_versioned { manager: (&raw mut freed).cast(), deleter: Some(deleter), ..unsafe { *real } };
        damage(&mut managed);
        assert_fails(get(|out| unsafe { tl_tensor_from_dlpack_versioned(&mut managed, out) }), kind, part);
        assert_eq!(freed, 1, "{part}");
    }
    unsafe { (*real).deleter.unwrap()(real) }
}
