use crate::*;
use proptest::prelude::*;

const FORMS: [&str; 6] = ["zip2", "zip4", "zip5", "old2", "old4", "old5"];

fn from_bytes(bytes: &[u8]) -> Result<Owned, Error> {
    Owned::of(|out| unsafe { tl_state_dict_from_bytes(bytes.as_ptr().cast(), bytes.len(), out) })
}

pub fn load(name: &str) -> Result<Owned, Error> {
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
    for form in FORMS {
        let checkpoint = load(&format!("checkpoint-{form}.pt")).unwrap();
        call("aten::add_.Scalar", &[checkpoint.entry("base").value(), tl_value::int(10)]);
        assert_eq!(
            checkpoint.to_string(),
            "{'base': <10 11 12 13 14 15>, 'view': <11 14 12 15>, 'half': <0 1 2>, 'parameter': <2 3>, \
             'plain': [1, -1099511627776, 0.5, 'é', None, (true, (2)), {30: 1}]}"
        );
    }
    assert_eq!(load("seed.pt").unwrap().to_string(), "{'seed': 9223372036854775813}");
    match is_at_least(2, 3) {
        true => assert_eq!(load("new.pt").unwrap().to_string(), "{'eight': <0 1 2>, 'unsigned': <0 1 2>}"),
        false => assert_fails(load("new.pt"), TL_ERROR_UNSUPPORTED, "cannot be read with libtorch"),
    }
}

#[test]
#[ignore = "needs TEST_FILES"]
fn what_people_save_beside_weights_is_data_or_a_placeholder() {
    for form in FORMS {
        assert_eq!(
            load(&format!("extras-{form}.pt")).unwrap().to_string(),
            "{'buffers': {'mean': <1 1>}, 'tagged': <1>, 'scalars': [0.5, 1.5, -3, 200, true], \
             'arrays': [<0 1 2 3 4 5>, <0 3 1 4 2 5>, <-1.5>, <>], 'version': '2.1.0', 'path': '/data/é/run', \
             'device': cuda:1, 'sets': [[7], [8], [], [9], []], 'bytes': [b'\\x00\\xff', b'', b'a'], \
             'dicts': [{'a': [1]}, {}, {'w': <1>}], 'keys': {None: 1, (1, 2): 3}, 'complex': 1+2j, \
             'objects': [a argparse.Namespace, a int, a fractions.Fraction, a numpy.ndarray, \
             a torch.nn.modules.activation.ReLU, a torch._utils._rebuild_sparse_tensor]}",
            "{form}"
        );
    }
    assert_eq!(load("scripted.pt").unwrap().to_string(), "({'w': <0 1 2 3 4 5>}, [1, 2], [<0 1 2>])");
    assert_eq!(load("permuted.pt").unwrap().to_string(), "{'permuted': <0 1 6 7 2 3 8 9 4 5 10 11>}");
    assert_eq!(load("python2.pt").unwrap().to_string(), "{'w': <5 6>}");
}

#[test]
#[ignore = "needs TEST_FILES"]
fn no_code_runs_and_a_placeholder_is_neither_an_argument_nor_saved() {
    assert_fails(load("trap.pt"), TL_ERROR_UNSUPPORTED, "io.open");
    let nested = load("nested-trap.pt").unwrap();
    assert!(nested.to_string().ends_with("io.open}") && !file("ran").exists());
    let placeholder = unsafe { nested.0.payload.span.as_slice::<tl_entry>() }[0].value;
    assert_fails(try_call("aten::clone", &[vector(&[1.]).value(), placeholder]), TL_ERROR_TYPE, "a placeholder");
    assert_fails(get_bytes(|out| unsafe { tl_state_dict_to_bytes(&nested.0, out) }), TL_ERROR_TYPE, "key:     x");
}

#[test]
#[ignore = "needs TEST_FILES"]
fn a_file_of_the_old_format_is_refused_wherever_it_is_cut() {
    let bytes = std::fs::read(file("checkpoint-old2.pt")).unwrap();
    for length in 0..bytes.len() {
        assert_fails(from_bytes(&bytes[..length]), TL_ERROR_FILE, "the data");
    }
    assert_fails(from_bytes(&bytes[..bytes.len() - 1]), TL_ERROR_FILE, "truncated");
}

#[test]
#[ignore = "needs TEST_FILES"]
fn a_flatbuffer_loads_and_a_torch_package_is_named() {
    let path = file("flatbuffer.pt");
    for module in [Module::load(&path), Module::from_bytes(&std::fs::read(&path).unwrap())] {
        assert_eq!(module.unwrap().call(c"forward", &[vector(&[1., 2.]).value()]).unwrap().to_string(), "(<3 7>, <3>)");
    }
    assert_fails(load("torch-package.pt"), TL_ERROR_FILE, "is a torch.package archive");
    assert_fails(Module::load(&file("torch-package.pt")), TL_ERROR_FILE, "is a torch.package archive");
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    #[ignore = "needs TEST_FILES"]
    fn a_changed_byte_gives_a_value_or_an_error(
        name in prop::sample::select(&["checkpoint-zip2.pt", "extras-old2.pt", "extras-old5.pt"][..]),
        at: prop::sample::Index,
        byte: u8,
    ) {
        let mut bytes = std::fs::read(file(name)).unwrap();
        *at.get_mut(&mut bytes) = byte;
        match from_bytes(&bytes) {
            Ok(value) => assert!(!value.to_string().is_empty()),
            Err(error) => assert!([TL_ERROR_FILE, TL_ERROR_UNSUPPORTED].contains(&error.kind()), "{error}"),
        }
    }
}
