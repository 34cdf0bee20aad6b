//! Where a package's files go, and which packages are refused before their code runs.

use crate::packages::Package;
use crate::serving::assert_works;
use crate::*;
use std::ffi::c_void;
use std::fs;
use std::sync::Mutex;

fn load_in(folder: &Path) -> Result<Package, Error> {
    let folder = c_path(folder);
    Package::load_with(
        &file("embedder.pt2"),
        tl_package_options { unpack_folder: folder.as_ptr(), ..Default::default() },
    )
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_load_leaves_no_files_and_removes_only_those_of_dead_processes() {
    let dir = tempfile::tempdir().unwrap();
    let folders = ["tensorlink-package-1-killed", "tensorlink-package-1-living", "other"].map(|it| dir.path().join(it));
    for folder in &folders {
        fs::create_dir(folder).unwrap();
        fs::write(folder.join("model.so"), "").unwrap();
    }
    std::os::unix::fs::symlink(&folders[2], dir.path().join("tensorlink-package-1-linked")).unwrap();
    let lock = fs::File::open(&folders[1]).unwrap();
    lock.lock().unwrap();

    let package = load_in(dir.path()).unwrap();
    assert!(fs::read_to_string("/proc/self/maps").unwrap().contains(dir.path().to_str().unwrap()));
    assert_eq!(folders.each_ref().map(|folder| folder.join("model.so").exists()), [false, true, true]);
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 3);
    assert_works(&package);
    assert_fails(load_in(&dir.path().join("none")), TL_ERROR_FILE, "none\": No such file or directory");
    assert_fails(Package::load(dir.path()), TL_ERROR_FILE, "holds 0 unzipped packages");
}

/// Copies an unzipped package into `dir`, with `old` replaced in the files that have this ending.
fn changed(package: &str, dir: &Path, ending: &str, old: &str, new: &str) -> Result<Package, Error> {
    let model = dir.join("data/aotinductor/model");
    let _ = fs::remove_dir_all(&model);
    fs::create_dir_all(&model).unwrap();
    for entry in fs::read_dir(file(package).join("data/aotinductor/model")).unwrap().map(Result::unwrap) {
        let mut bytes = fs::read(entry.path()).unwrap();
        if entry.path().to_str().unwrap().ends_with(ending) {
            let places: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old.as_bytes())).collect();
            assert!(!places.is_empty(), "{old}");
            places.into_iter().rev().for_each(|at| drop(bytes.splice(at..at + old.len(), new.bytes())));
        }
        fs::write(model.join(entry.file_name()), bytes).unwrap();
    }
    Package::load(dir)
}

/// Each of these packages is a STAND-IN: a real one with a changed name.
#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_package_for_another_system_device_or_libtorch_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let load = |ending, old, new| changed("unzipped/embedder", dir.path(), ending, old, new);
    assert_fails(load(".json", "linux", "win32"), TL_ERROR_UNSUPPORTED, "built for win32 on");
    assert_fails(load(".json", std::env::consts::ARCH, "s390x"), TL_ERROR_UNSUPPORTED, "s390x, and this is linux");
    assert_fails(load(".json", "\"cpu\"", "\"xpu\""), TL_ERROR_BACKEND_NOT_INSTALLED, "built for xpu, but");
    assert_fails(load(".json", "AOTI_DEVICE_KEY", "X"), TL_ERROR_FILE, "names no device");
    assert_fails(load(".so", "aoti_torch_clone", "aoti_torch_newer"), TL_ERROR_UNSUPPORTED, "needs aoti_torch_newer");
    for (runners, device_index, part) in [(1, 1, "built for the CPU"), (-1, 0, "runners"), (1, 999, "999")] {
        let options = tl_package_options { runners, device_index, ..Default::default() };
        assert_fails(Package::load_with(&file("embedder.pt2"), options), TL_ERROR_VALUE, part);
    }

    assert_works(&load(".json", "{", "{ ").unwrap());
    assert_fails(load(".json", "{", "{  "), TL_ERROR_FILE, "has loaded another package from that folder");
}

/// This is a STAND-IN: a real package whose table of constants has been changed.
#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_package_whose_missing_weights_cannot_be_named_is_refused() {
    let load = |old, new| {
        changed("unzipped-weightless/weightless", tempfile::tempdir().unwrap().path(), "wrapper.cpp", old, new)
    };
    let cause = "not all of them have a name";
    assert_fails(
        load("original_fqn = \"head.weight\"", "original_fqn = \"table.weight\""),
        TL_ERROR_UNSUPPORTED,
        cause,
    );
    assert_fails(load("original_fqn", "other_field"), TL_ERROR_UNSUPPORTED, cause);
}

/// These are STAND-INS too.
#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_package_that_cannot_be_made_safe_warns_when_it_is_loaded() {
    static SEEN: Mutex<String> = Mutex::new(String::new());
    unsafe extern "C" fn note(_: *mut c_void, warning: *const tl_warning) {
        *SEEN.lock().unwrap() += &text(unsafe { (*warning).message });
    }
    unsafe { check(tl_warnings_set_callback(Some(note), std::ptr::null_mut())) }.unwrap();
    Package::load(&file("embedder.pt2")).unwrap();
    assert_eq!(*SEEN.lock().unwrap(), "");
    for (ending, old, new, part) in [
        (".so", "GOMP_single_start", "GOMP_sections_end", "cpp.threads=1"),
        ("wrapper.cpp", "ConstantHandle(input_handles[1])", "", "does not say which inputs it takes"),
        (".so", "aoti_torch_check\0", "aoti_torch_clone\0", "cpp.threads=1"),
        ("wrapper.cpp", "_expected_dtype = aoti", "_wanted_dtype = aoti", "does not say which inputs it takes"),
        ("wrapper.cpp", "assert_size_stride(arg", "assert_shape(arg", "does not say how the sizes of input"),
    ] {
        let package = changed("unzipped/embedder", tempfile::tempdir().unwrap().path(), ending, old, new).unwrap();
        let seen = std::mem::take(&mut *SEEN.lock().unwrap());
        assert!(seen.contains(part), "{old}: {seen}");
        // If the inputs cannot be read from the source, the package's own checks take over.
        assert_fails(package.run(&[vector(&[1.]).0, vector(&[1.]).0]), TL_ERROR_VALUE, "dtype");
    }
}
