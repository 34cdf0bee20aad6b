use crate::*;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

/// The file of one of the install's shared libraries, if it has that one. On Windows a prefix has its DLLs in `bin`.
fn library(report: &Report, name: &str) -> Option<PathBuf> {
    let folders = [report.built_lib_dir.clone(), report.built_lib_dir.with_file_name("bin")];
    folders.into_iter().map(|folder| folder.join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"))).find(|file| file.exists())
}

#[test]
fn the_library_that_runs_is_the_one_that_was_built_against() {
    let report = report().unwrap();
    let series = |version: &str| version.split('.').take(2).collect::<Vec<_>>().join(".");
    assert_eq!(series(&report.loaded_version), series(&report.built_version));
    let expected = match report.static_groups.is_empty() {
        true => library(&report, "torch_cpu").expect("the install has its main library"),
        false => std::env::current_exe().unwrap(),
    };
    if cfg!(target_os = "linux") {
        assert_eq!(report.loaded_path.parent(), expected.parent());
    }
    // The other systems' loaders may spell the same path in another way.
    assert_eq!(report.loaded_path.canonicalize().unwrap(), expected.canonicalize().unwrap());
    assert!(report.to_string().contains("\ncpu      yes        yes         yes    -      yes      yes\n"), "{report}");
}

#[test]
fn every_installed_backend_is_registered() {
    let report = report().unwrap();
    assert_eq!(
        report.status(TL_DEVICE_CUDA).installed,
        report.built_variant.starts_with("cu") || report.built_variant.starts_with("rocm")
    );
    if report.static_groups.is_empty() {
        let has_gpu_kernels = ["torch_cuda", "torch_hip"].iter().any(|name| library(&report, name).is_some());
        assert_eq!(report.status(TL_DEVICE_CUDA).installed, has_gpu_kernels);
    }
    for BackendReport { kind, name, status, .. } in report.backends {
        assert_eq!(status.registered, status.installed, "{name}");
        assert_eq!(require_registered(kind).is_ok(), status.registered, "{name}");
        assert_eq!(require_usable(kind).is_ok(), status.usable, "{name}");
    }
    assert_fails(require_usable(99), TL_ERROR_VALUE, "not a device type");
    assert_fails(require_registered(-1), TL_ERROR_VALUE, "not a device type");
}

#[test]
fn each_cuda_call_agrees_with_the_report() {
    let report = report().unwrap();
    let status = report.status(TL_DEVICE_CUDA);
    unsafe {
        assert_eq!(get(|out| tl_cuda_device_count(out)).unwrap(), status.device_count);
        assert_eq!(get(|out| tl_cuda_is_available(out)).unwrap(), status.usable);
        assert!(get(|out| tl_cudnn_is_available(out)).unwrap() <= status.usable);
        assert_eq!(
            get(|out| tl_cuda_if_available(out)).unwrap(),
            device(if status.usable { c"cuda:0" } else { c"cpu" }).unwrap()
        );
        check(tl_cuda_manual_seed(1)).unwrap();
        check(tl_cuda_manual_seed_all(1)).unwrap();

        let cuda = device(c"cuda").unwrap();
        let on_cuda = [
            check(tl_cuda_synchronize(-1)),
            get(|out| tl_device_current(TL_DEVICE_CUDA, out)).map(drop),
            get(|out| tl_device_guard_new(cuda, out)).map(|guard| tl_device_guard_free(guard)),
            Tensor::floats(&[1.], &[1]).to(cuda).map(drop),
        ];
        for result in on_cuda {
            let Err(error) = result else {
                assert!(status.usable);
                continue;
            };
            let (kind, cause) = match status.installed {
                true => (TL_ERROR_BACKEND_NOT_USABLE, "CUDA is registered, but not usable: "),
                false => (TL_ERROR_BACKEND_NOT_INSTALLED, "CUDA is not installed: "),
            };
            let library = format!("{} ({})", report.loaded_path.display(), report.loaded_version);
            assert!(
                !status.usable && error.message().contains(&library) && error.message().lines().count() == 3,
                "{error}"
            );
            assert_fails::<()>(Err(error), kind, cause);
        }
    }
}

#[test]
fn many_threads_may_ask_for_cuda_at_once() {
    let (threads, usable) = (8, report().unwrap().status(TL_DEVICE_CUDA).usable);
    let start = std::sync::Barrier::new(threads);
    let ask = || {
        start.wait();
        (0..10).for_each(|_| assert_eq!(require_usable(TL_DEVICE_CUDA).is_ok(), usable));
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(ask))));
}

#[test]
fn cudnn_switches_keep_their_value() {
    for value in [false, true] {
        unsafe {
            check(tl_cudnn_set_enabled(value)).unwrap();
            check(tl_cudnn_set_benchmark(!value)).unwrap();
            assert_eq!(
                (get(|out| tl_cudnn_enabled(out)).unwrap(), get(|out| tl_cudnn_benchmark(out)).unwrap()),
                (value, !value)
            );
        }
    }
}
