use crate::stand_in::{conditions, sum_kernel, wrapper, zip};
use crate::{exercise, seeded};
use proptest::prelude::*;
use tensorlink_formats::package::{Argument, Files, Gap, Package, Restride, layout};
use tensorlink_formats::{Archive, ErrorKind, Result, Source};

const CONVOLUTION: &str = "CHECK(aoti_torch_cpu_convolution(arg0, weight));";
const SUM: &str = "cpp_sum((const float*)(arg0.data_ptr()), s0);";

fn describe(metadata: &str, wrapper: String, kernels: String) -> Result<Package> {
    Package::describe(&Files { metadata: metadata.into(), wrapper, kernels, ..Files::default() })
}

fn plain(wrapper: String) -> Package {
    describe("", wrapper, String::new()).unwrap()
}

fn call(package: &Package, rows: i64, strides: [i64; 2]) -> Result<Vec<Restride>> {
    package.inputs.check(&[Argument { dtype: "float32", sizes: &[rows, 8], strides: &strides, offset: 0 }])
}

/// Returns the range that the error for a size of 0 states.
fn range(package: &Package) -> String {
    call(package, 0, [8, 1]).unwrap_err().message.rsplit("takes ").next().unwrap().to_owned()
}

#[test]
fn a_bound_goes_only_if_a_faster_path_explains_it() {
    for (least, most, calls, expected) in [
        (16, 256, CONVOLUTION, "1 to 256"),
        (2, 15, CONVOLUTION, "1 or more"),
        (6, 2560, CONVOLUTION, "6 or more"),
        (2561, 9000, CONVOLUTION, "1 to 9000"),
        (17, 2559, CONVOLUTION, "17 to 2559"),
        (16, 2560, "", "16 to 2560"),
        (2, 15, "", "1 to 15"),
    ] {
        assert_eq!(range(&plain(wrapper(least, most, calls))), expected, "{least} {most} {calls}");
    }
    let unasserted =
        wrapper(6, 2560, CONVOLUTION).replace("assert_size_stride(arg0, ", "auto arg0 = std::move(inputs[0]); // ");
    assert_eq!(range(&plain(unasserted)), "6 or more");
    // The model has a table of 1,024 rows, so that bound may be a true one.
    for (least, most, factor, expected) in
        [(4097, 9000, 1, "1 to 9000"), (2, 512, 8, "1 or more"), (2, 512, 1, "1 to 512"), (2, 1024, 4, "1 to 1024")]
    {
        assert_eq!(range(&describe("", wrapper(least, most, SUM), sum_kernel(factor)).unwrap()), expected);
    }
}

#[test]
fn the_exported_conditions_decide_and_any_other_compiled_bound_still_holds() {
    let metadata = conditions(1, 64, "inputs[0].size()[0] % 5 != 0");
    let package = describe(&metadata, wrapper(2, 15, CONVOLUTION), String::new()).unwrap();
    assert_eq!((call(&package, 1, [8, 1]), call(&package, 64, [8, 1]), &package.gap), (Ok(vec![]), Ok(vec![]), &None));
    assert_eq!(
        call(&package, 66, [8, 1]).unwrap_err().message,
        "input 0 (`x`) has size 66 in dimension 0, but the model takes 1 to 64"
    );
    assert!(call(&package, 10, [8, 1]).unwrap_err().message.contains("exported model: x.size()[0] % 5 != 0"));
    assert_eq!(call(&package, 3, [1, 3]), Ok(vec![Restride { input: 0, strides: vec![8, 1], is_written: true }]));

    let narrowed = describe(&metadata, wrapper(2, 32, ""), String::new()).unwrap();
    assert!(
        call(&narrowed, 33, [8, 1]).unwrap_err().message.contains("Inductor compiled the code only for that range")
    );
    let error = call(&plain(wrapper(2, 32, "")), 3, [1, 3]).unwrap_err();
    assert!(error.kind == ErrorKind::Value && error.message.contains("stride 1 in dimension 0, but the model takes 8"));
}

#[test]
fn what_cannot_be_read_is_a_gap_or_an_error() {
    let whole = wrapper(2, 9, SUM);
    assert_eq!(plain(whole.clone()).gap, None);
    for (old, new) in [
        ("_expected_dtype", "_dtype"),
        ("] < ", "] <= "),
        (".sizes();", ""),
        ("ModelBase(1", "ModelBase(2"),
        ("inputs.clear", ""),
    ] {
        assert_eq!(plain(whole.replace(old, new)).gap, Some(Gap::Inputs), "{old}");
    }
    assert_eq!(plain(whole.replace("s0 = arg0_size[0]", "s0 = size_of(arg0)")).gap, Some(Gap::Sizes(0)));
    let without_strides = whole.replace("if (1 != arg0_stride[1])", "").replace("assert_size_stride", "use");
    assert_eq!(plain(without_strides).gap, Some(Gap::Strides(0)));
    assert_eq!(plain(whole.replace("].shape", "].sizes")).constants, None);

    let with = |metadata: &str| describe(metadata, whole.clone(), String::new());
    assert_eq!(with(&conditions(1, 9, "math.sin(s0) > 0")).unwrap().gap, Some(Gap::Formula("math.sin(s0) > 0".into())));
    assert_eq!(with(&conditions(2, 9, "True")).unwrap_err().kind, ErrorKind::Unsupported);
    assert_eq!(with(&conditions(1, 9, "True").replace("written", "w")).unwrap_err().kind, ErrorKind::File);
    assert_eq!(with("{").unwrap_err().kind, ErrorKind::File);

    let unread = plain(String::new());
    assert!(
        unread.kernels.may_throw
            && unread.kernels.may_be_parallel
            && unread.checks_indices
            && unread.has_state.is_none()
    );
}

#[test]
fn a_buffer_is_state_unless_it_is_known_not_to_be() {
    let state = |package: Package| (package.has_state, package.constants.unwrap()[0].is_state());
    assert_eq!(state(plain(wrapper(2, 9, "cpp_add((float*)(table.data_ptr()));"))), (Some(true), true));
    assert_eq!(state(plain(wrapper(2, 9, "cpp_add((const float*)(table.data_ptr()));"))), (None, true));
    assert_eq!(
        state(describe(&conditions(1, 9, "True"), wrapper(2, 9, ""), String::new()).unwrap()),
        (Some(false), false)
    );
}

#[test]
fn a_buffer_that_cannot_be_written_to_is_no_state() {
    for (old, new) in [("stride = {3, 1}", "stride = {0, 1}"), ("name = \"table", "name = \"_frozen_param0")] {
        assert_eq!(plain(wrapper(2, 9, "").replace(old, new)).has_state, Some(false), "{new}");
    }
}

#[test]
fn instances_are_refused_if_no_constant_can_be_the_state_that_the_conditions_name() {
    let binding =
        "AOTInductorModelContainerExtractConstantsMap AOTInductorModelContainerUpdateUserManagedConstantBuffer";
    let can_bind = |state: &str, kind| {
        let metadata = conditions(1, 9, "True").replace(r#"state\": []"#, &format!(r#"state\": [\"{state}\"]"#));
        let package = describe(&metadata, wrapper(2, 9, binding).replace("::Buffer", kind), String::new()).unwrap();
        assert_eq!(package.has_state, Some(true));
        package.can_bind_constants
    };
    assert!(can_bind("inner.table", "::Parameter") && can_bind("renamed", "::Buffer"));
    assert!(!can_bind("renamed", "::Parameter"));
}

#[test]
fn state_that_was_folded_as_a_constant_is_refused() {
    let folded = |calls| {
        let folding =
            "void AOTInductorModel::_const_run_impl(\n    auto& table = constants_->at(0);\n}\nvoid AOTInductorModel::";
        describe("", wrapper(2, 9, calls).replace("void AOTInductorModel::", folding), String::new())
    };
    assert!(folded("").is_ok());
    assert!(folded("cpp_add((float*)(table.data_ptr()));").unwrap_err().message.contains("\"inner.table\""));
}

#[test]
fn a_kernel_for_windows_is_read() {
    let kernel = sum_kernel(1).replace("\"C\" ", "\"C\" __declspec(dllexport)");
    assert!(!describe("", wrapper(2, 9, SUM), kernel).unwrap().kernels.may_throw);
}

#[test]
fn a_model_is_found_with_or_without_a_top_folder_and_no_name_leaves_its_folder() {
    for top in ["", "top/", "data/"] {
        let names = ["aotinductor/model/a.so", "aotinductor/other/b.so", "constants/c", "aotinductor/model/x\\d"];
        let names = names.map(|name| format!("{top}data/{name}"));
        let bytes = zip(&names.each_ref().map(|name| (name.as_str(), &b""[..])));
        let source = Source::from_bytes(&bytes);
        let archive = Archive::open(&source).unwrap().unwrap();
        let files: Vec<_> = layout::members(&archive, "model").unwrap().into_iter().map(|(name, _)| name).collect();
        assert_eq!(files, ["a.so", "c", "d"]);
        assert!(layout::members(&archive, "none").unwrap_err().message.ends_with("it has: model, other"));
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn changed_source_gives_a_description_or_an_error_about_the_file(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"0189 ,({[]})\"*-\n"[..])), 1..4),
    ) {
        let calls = [CONVOLUTION, SUM].join("\n");
        let mut bytes = [conditions(1, 64, "s0 > 0"), "\0".into(), sum_kernel(2), wrapper(2, 15, &calls)].concat().into_bytes();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        if let Err(error) = exercise::package(&bytes) {
            assert!(matches!(error.kind, ErrorKind::File | ErrorKind::Unsupported), "{error}");
        }
    }
}
