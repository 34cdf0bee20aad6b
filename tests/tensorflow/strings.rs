use crate::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The bytes, as the library itself reads them.
fn read(string: &TF_TString) -> &[u8] {
    unsafe { std::slice::from_raw_parts(TF_StringGetDataPointer(string).cast(), TF_StringGetSize(string)) }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_steps_do_what_they_do_to_a_vector(steps in prop::collection::vec((0..9, "[a-z]{0,70}"), 1..20)) {
        let ([mut string, mut other], mut model) = ([TF_TString::default(); 2], Vec::new());
        for (step, text) in &steps {
            let (bytes, size) = (text.as_ptr().cast(), text.len());
            unsafe {
                match size % 2 {
                    0 => TF_StringCopy(&mut other, bytes, size),
                    _ => TF_TString_AssignView(&mut other, bytes, size),
                }
                match step {
                    0 => assert!(TF_TString_Copy(&mut string, bytes, size)),
                    1 => assert!(TF_TString_Assign(&mut string, &other)),
                    2 => TF_TString_Move(&mut string, &mut other),
                    3 => TF_TString_AssignView(&mut string, bytes, size),
                    4 => TF_StringCopy(&mut string, bytes, size),
                    5 => assert!(TF_TString_Append(&mut string, &other)),
                    6 => assert_eq!(*TF_TString_Resize(&mut string, size, b'x' as _).add(size), 0),
                    7 => assert!(TF_TString_Reserve(&mut string, size + 23) && TF_TString_GetCapacity(&string) >= size + 23),
                    _ => assert!(!TF_TString_GetMutableDataPointer(&mut string).is_null() && TF_StringGetType(&string) <= TF_TSTR_LARGE),
                }
                assert_eq!(TF_TString_GetType(&string), TF_StringGetType(&string));
            }
            match step {
                ..5 => model = text.clone().into_bytes(),
                5 => model.extend(text.bytes()),
                6 => model.resize(size, b'x'),
                _ => {}
            }
            assert_eq!(read(&string), model);
        }
        [string, other].iter_mut().for_each(|string| unsafe { TF_TString_Dealloc(string) });
    }
}

#[test]
fn a_size_beyond_all_memory_leaves_the_string_as_it_was() {
    let mut string = TF_TString::default();
    unsafe {
        TF_TString_Copy(&mut string, c"kept".as_ptr(), 4);
        for size in [1 << 60, usize::MAX] {
            assert!(
                TF_TString_ResizeUninitialized(&mut string, size).is_null() && !TF_TString_Reserve(&mut string, size)
            );
        }
    }
    assert_eq!(read(&string), b"kept");
}

#[test]
fn a_view_holds_its_owner_for_as_long_as_it_lives() {
    unsafe extern "C" fn retain(owner: *mut TStringOwnerCApi) {
        unsafe { *(*owner).obj.cast::<i32>() += 1 }
    }
    unsafe extern "C" fn release(owner: *mut TStringOwnerCApi) -> bool {
        unsafe { *(*owner).obj.cast::<i32>() -= 1 };
        false
    }
    let count = std::cell::Cell::new(0);
    let mut owner = TStringOwnerCApi { ref_: Some(retain), unref: Some(release), obj: count.as_ptr().cast() };
    let [mut first, mut second] = [TF_TString::default(); 2];
    unsafe {
        assert!(TF_TString_AssignViewWithOwner(&mut first, c"text".as_ptr(), 4, &mut owner));
        assert!(TF_TString_Assign(&mut second, &first));
        assert_eq!((read(&second), count.get()), (&b"text"[..], if loaded_series() >= vec![2, 21] { 2 } else { 0 }));
        TF_TString_Dealloc(&mut first);
        TF_TString_GetMutableDataPointer(&mut second);
    }
    assert_eq!((read(&second), count.get()), (&b"text"[..], 0));
}

#[test]
fn a_kernel_reads_a_tensor_of_them() {
    let long = "a string that is too long to lie within its own 24 bytes";
    unsafe {
        let strings = TF_AllocateTensor(TF_STRING, &2, 1, 2 * size_of::<TF_TString>());
        for (index, text) in ["short", long].into_iter().enumerate() {
            let string = TF_TensorData(strings).cast::<TF_TString>().add(index);
            TF_TString_Init(string);
            TF_TString_Copy(string, text.as_ptr().cast(), text.len());
        }
        assert_eq!(values::<i32>(execute(c"StringLength", &[strings]).unwrap()), [5, long.len() as i32]);
    }
}
