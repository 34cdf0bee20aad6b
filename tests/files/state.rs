//! A decoder that adds a row to its cache in each call, as a model with a key-value cache does.

use crate::packages::Package;
use crate::*;

fn decoder(options: &[(&str, tl_value)]) -> Result<Package, Error> {
    Package::open(&file("decoder.pt2"), options)
}

/// Returns the number of rows and their sum, after a call that adds `value`.
fn step(package: &Package, value: f32) -> String {
    package.run(&[vector(&[value]).0]).unwrap()
}

/// Returns a decoder whose buffers can be reached, after it has checked that an older one says why they cannot.
fn separable(options: &[(&str, tl_value)]) -> Option<Package> {
    if is_at_least(2, 8) {
        return Some(decoder(options).unwrap());
    }
    let package = decoder(&[]).unwrap();
    assert_fails(package.instance(), TL_ERROR_UNSUPPORTED, "2.8 or later");
    assert_fails(package.reset(), TL_ERROR_UNSUPPORTED, "2.8 or later");
    assert_fails(package.tensor(c"cache"), TL_ERROR_UNSUPPORTED, "2.8 or later");
    None
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn runners_that_would_mix_the_state_are_refused_and_two_loads_stay_apart() {
    let options = tl_package_options { runners: 2, ..Default::default() };
    assert_fails(Package::load_with(&file("decoder.pt2"), options), TL_ERROR_VALUE, "would mix their state");
    let [first, second] = [(); 2].map(|()| decoder(&[]).unwrap());
    assert_eq!([step(&first, 1.), step(&second, 5.), step(&first, 2.)], ["[<1>, <1>]", "[<1>, <5>]", "[<2>, <3>]"]);
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn conversations_that_run_side_by_side_keep_their_own_state() {
    for parallel_instances in [1, 3] {
        let Some(package) = separable(&[("parallel_instances", tl_value::int(parallel_instances))]) else { return };
        step(&package, 100.);
        let converse = |value: u8| {
            let instance = package.instance().unwrap();
            for _ in 0..10 {
                for row in 1..=16 {
                    assert_eq!(step(&instance, value.into()), format!("[<{row}>, <{}>]", row * value));
                }
                instance.reset().unwrap();
            }
        };
        std::thread::scope(|scope| (1..=4).for_each(|value| drop(scope.spawn(move || converse(value)))));
        assert_eq!(step(&package, 1.), "[<2>, <101>]");
    }
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn two_packages_share_buffers_and_weights_with_no_copy() {
    let Some((prefill, decode)) = separable(&[]).zip(separable(&[])) else { return };
    let names = Owned::of(|out| unsafe { tl_package_buffer_names(prefill.0, out) }).unwrap().strings();
    assert_eq!(names, ["cache", "position", "scale"]);
    for name in [c"cache", c"position", c"weight"] {
        decode.share(name, &prefill.tensor(name).unwrap()).unwrap();
        let address = |package: &Package| get(|out| unsafe { tl_tensor_data(package.tensor(name).unwrap().0, out) });
        assert_eq!(address(&prefill).unwrap(), address(&decode).unwrap());
    }
    assert_eq!([step(&prefill, 1.), step(&decode, 2.), step(&prefill, 4.)], ["[<1>, <1>]", "[<2>, <3>]", "[<3>, <7>]"]);
    assert_eq!(step(&decode.instance().unwrap(), 9.), "[<1>, <9>]");

    decode.reset().unwrap();
    let (weight, position) = (prefill.tensor(c"weight").unwrap(), prefill.tensor(c"position").unwrap());
    drop(prefill);
    assert_eq!(step(&decode, 3.), "[<1>, <3>]");
    drop(decode);
    assert_eq!((weight.values()[0], position.values()), (1., vec![1.]));
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn a_new_weight_reaches_every_instance_and_a_new_state_only_its_own() {
    let Some(package) = separable(&[("parallel_instances", tl_value::int(2))]) else { return };
    let other = package.instance().unwrap();
    let shared = package.tensor(c"weight").unwrap();
    let doubled = call("aten::mul.Scalar", &[shared.value(), tl_value::int(2)]);
    let tripled = call("aten::mul.Scalar", &[package.tensor(c"scale").unwrap().value(), tl_value::int(3)]);
    let fifth = vector(&[5.]).cast(TL_DTYPE_INT64).unwrap();
    step(&other, 1.);

    let mode = get(|out| unsafe { tl_mode_inference(true, out) }).unwrap();
    package.set_weights(&[("weight", &doubled), ("scale", &tripled), ("position", &fifth)]).unwrap();
    unsafe { tl_mode_free(mode) };
    assert_eq!([step(&package, 1.), step(&other, 1.)], ["[<6>, <6>]", "[<2>, <7>]"]);
    assert_eq!(step(&package.instance().unwrap(), 1.), "[<6>, <6>]");
    assert_eq!(shared.values()[0], 1.);
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn a_wrong_option_or_tensor_is_named() {
    assert_fails(decoder(&[("runner", tl_value::int(1))]), TL_ERROR_VALUE, "no option \"runner\"");
    assert_fails(decoder(&[("runners", tl_value::string("2"))]), TL_ERROR_TYPE, "runners must be an int");
    assert_fails(decoder(&[("parallel_instances", tl_value::int(-1))]), TL_ERROR_VALUE, "use 1 to 1024");
    assert_fails(decoder(&[("model", tl_value::string("other"))]), TL_ERROR_FILE, "no model \"other\"; it has: model");

    let Some(package) = separable(&[]) else { return };
    let scale = package.tensor(c"scale").unwrap();
    assert_fails(package.tensor(c"none"), TL_ERROR_NOT_FOUND, "\"none\"");
    assert_fails(package.share(c"cache", &scale), TL_ERROR_VALUE, "is float32 [16, 4], but got float32 [4, 4]");
    assert_fails(package.share(c"scale", &call("aten::t", &[scale.value()])), TL_ERROR_VALUE, "has the strides [4, 1]");
    assert_fails(package.share(c"scale", &scale.to(device(c"meta").unwrap()).unwrap()), TL_ERROR_VALUE, "no memory");
    assert_eq!(step(&package, 1.), "[<1>, <1>]");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn the_library_of_a_freed_package_is_unloaded() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path().to_str().unwrap();
    let is_mapped = || std::fs::read_to_string("/proc/self/maps").unwrap().contains(folder);
    for _ in 0..3 {
        let package = decoder(&[("unpack_folder", tl_value::string(folder))]).unwrap();
        std::thread::scope(|scope| scope.spawn(|| assert_eq!(step(&package, 1.), "[<1>, <1>]")).join().unwrap());
        assert!(is_mapped());
        drop(package);
        assert!(!is_mapped());
    }
}
