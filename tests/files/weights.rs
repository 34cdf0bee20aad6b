use crate::*;
use proptest::prelude::*;

fn load(name: &str) -> Result<Owned, Error> {
    Owned::of(|out| unsafe { tl_state_dict_load(c_path(&file(name)).as_ptr(), out) })
}

#[test]
#[ignore = "needs TEST_FILES"]
fn a_state_dict_keeps_its_names_order_and_dtypes() {
    let weights = load("state_dict.pt").unwrap();
    assert_eq!(
        weights.to_string(),
        "{'0.weight': <2 3>, '1.weight': <1 1>, '1.bias': <0 0>, '1.running_mean': <0 0>, '1.running_var': <1 1>, \
         '1.num_batches_tracked': <0>}"
    );
    assert_eq!(weights.entry("1.num_batches_tracked").dtype(), TL_DTYPE_INT64);
    assert_fails(Module::load(&file("state_dict.pt")), TL_ERROR_FILE, "read it with tl_state_dict_load");
}

#[test]
#[ignore = "needs TEST_FILES"]
fn a_checkpoint_keeps_its_plain_data_and_its_shared_memory() {
    for name in ["checkpoint.pt", "protocol4.pt"] {
        let checkpoint = load(name).unwrap();
        call("aten::add_.Scalar", &[checkpoint.entry("base").value(), tl_value::int(10)]);
        assert_eq!(
            checkpoint.to_string(),
            "{'base': <10 11 12 13 14 15>, 'view': <11 14 12 15>, 'half': <0 1 2>, 'parameter': <2 3>, \
             'plain': [1, -1099511627776, 0.5, 'é', None, (true, (2)), {30: 1}]}"
        );
    }
    match is_at_least(2, 9) {
        true => assert_eq!(load("seed.pt").unwrap().to_string(), "{'seed': 9223372036854775813}"),
        false => assert_fails(load("seed.pt"), TL_ERROR_UNSUPPORTED, "needs libtorch 2.9"),
    }
    match is_at_least(2, 3) {
        true => assert_eq!(load("new.pt").unwrap().to_string(), "{'eight': <0 1 2>, 'unsigned': <0 1 2>}"),
        false => assert_fails(load("new.pt"), TL_ERROR_UNSUPPORTED, "cannot be read with libtorch"),
    }
}

#[test]
#[ignore = "needs TEST_FILES"]
fn objects_are_refused_by_name_and_no_code_runs() {
    assert_fails(load("object.pt"), TL_ERROR_UNSUPPORTED, "argparse.Namespace");
    assert_fails(load("trap.pt"), TL_ERROR_UNSUPPORTED, "io.open");
    assert!(!file("ran").exists());
    assert_fails(load("pairs.pt"), TL_ERROR_UNSUPPORTED, "a tuple or None as a key");
    assert_fails(load("legacy.pt"), TL_ERROR_FILE, "before 1.6");
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    #[ignore = "needs TEST_FILES"]
    fn a_changed_byte_gives_a_value_that_can_be_read_or_an_error(at: prop::sample::Index, byte: u8) {
        let mut bytes = std::fs::read(file("checkpoint.pt")).unwrap();
        *at.get_mut(&mut bytes) = byte;
        match Owned::of(|out| unsafe { tl_state_dict_from_bytes(bytes.as_ptr().cast(), bytes.len(), out) }) {
            Ok(value) => assert!(!value.to_string().is_empty()),
            Err(error) => assert!([TL_ERROR_FILE, TL_ERROR_UNSUPPORTED].contains(&error.kind()), "{error}"),
        }
    }
}
