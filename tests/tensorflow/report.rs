use crate::*;

#[test]
fn the_loaded_library_is_the_one_that_was_built_against() {
    let report = report().unwrap();
    assert!(report.loaded_version.starts_with(&report.built_version), "{report}");
    assert_eq!(report.loaded_path.parent(), Some(&*report.built_lib_dir));
    assert!(report.kernels["CPU"] > 1000 && report.devices[0].name.ends_with("CPU:0"), "{report}");
    assert!(report.to_string().contains("\nCPU      yes        yes         yes "), "{report}");
}

#[test]
fn installed_registered_and_usable_are_kept_apart() {
    require_usable("cpu").unwrap();
    let report = report().unwrap();
    let gpu = report.backend("cuda").unwrap();
    assert_eq!((gpu.installed, gpu.registered), (report.built_variant != "cpu", report.built_variant != "cpu"));
    let kinds =
        [require_registered("GPU"), require_usable("GPU")].map(|outcome| outcome.err().map(|error| error.kind()));
    match (gpu.installed, gpu.usable) {
        (false, _) => assert_eq!(kinds, [Some(ErrorKind::NotInstalled); 2]),
        (true, false) => assert_eq!(kinds, [None, Some(ErrorKind::NotUsable)]),
        (true, true) => assert_eq!(kinds, [None; 2]),
    }
    assert!(require_registered("TPU").is_err() && require_registered("DEFAULT").is_err());
    let message = require_registered("abacus").unwrap_err().to_string();
    assert!(message.contains("\"ABACUS\" is not installed") && message.contains(&report.loaded_version), "{message}");
}
