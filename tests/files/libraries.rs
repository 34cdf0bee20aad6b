use crate::*;
use std::fs;

fn load(path: &Path) -> Result<(), Error> {
    unsafe { check(tl_library_load(c_path(path).as_ptr())) }
}

/// One test, since a library stays loaded.
#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn torchvision_is_missed_by_name_then_loaded_and_no_second_copy_is_opened() {
    assert_fails(Module::load(&file("detector.pt")), TL_ERROR_NOT_FOUND, "library of torchvision is missing");
    let (dir, mut bytes) = (tempfile::tempdir().unwrap(), fs::read(file("torchvision.so")).unwrap());
    let copy = dir.path().join("copy.so");
    fs::write(&copy, &bytes[..bytes.len() / 2]).unwrap();
    assert_fails(load(&copy), TL_ERROR_FILE, "truncated");

    load(&file("torchvision.so")).unwrap();
    load(&file("torchvision.so").canonicalize().unwrap()).unwrap();
    let boxes = Tensor::floats(&[0., 0., 9., 9., 1., 1., 9., 9., 20., 20., 30., 30.], &[3, 4]);
    let scores = vector(&[0.5, 0.9, 0.1]);
    assert_eq!(shown("torchvision::nms", &[boxes.value(), scores.value(), tl_value::double(0.5)]), "<1 2>");
    let detector = Module::load(&file("detector.pt")).unwrap();
    assert_eq!(detector.call(c"forward", &[boxes.value(), scores.value()]).unwrap().to_string(), "<1 2>");

    fs::write(&copy, &bytes).unwrap();
    assert_fails(load(&copy), TL_ERROR_FILE, "a copy of it is already loaded from");
    bytes.push(0);
    fs::write(&copy, &bytes).unwrap();
    assert_fails(load(&copy), TL_ERROR_FILE, "which a loaded library has defined");
    assert!(!fs::read_to_string("/proc/self/maps").unwrap().contains("copy.so"));
}
