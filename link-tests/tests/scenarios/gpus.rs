//! The real wheel's kernels, compared with a STAND-IN GPU.

use crate::loading::{assert_parts, loads};
use crate::*;
use link_tests::workspace::fixture;

#[test]
fn a_gpu_that_is_too_old_for_the_wheel_is_not_usable_and_gets_the_name_of_a_wheel_that_fits() {
    let dir = tempfile::tempdir().unwrap();
    let driver = dir.path().join("libcuda.so.1");
    let options = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o"];
    process::stdout(Command::new("cc").arg(fixture("c/stand_in_gpu.c")).args(options).arg(&driver)).unwrap();
    let on = |capability: &str, mut command: Command| {
        command.env("STAND_IN_GPU", capability).env("LD_LIBRARY_PATH", dir.path()).env("LIBTORCH", wheel());
        command
    };
    let (kernels, wheel_that_fits) = ("sm_75, sm_80, sm_86, sm_90, sm_100, sm_120", "PyTorch's cu126 wheel");

    let doctor = || tensorlink(&["doctor", "torch"]);
    assert_says(on("70", doctor()), 1, &["no kernels for Stand-in (sm_70)", kernels, wheel_that_fits]);
    assert_says(on("89", doctor()), 0, &["with Stand-in (sm_89); it fits 2.15.0+cu132"]);

    assert_parts(&mut on("89", loads(&["torch:auto"])), &[("0", "with cpu, cuda,")]);
    let mut traced = on("70", loads(&["torch:auto"]));
    assert_parts(traced.env("TENSORLINK_TRACE", "1"), &[("0", "with cpu,")]);
    assert_says(traced, 0, &["no kernels for Stand-in (sm_70)", kernels, wheel_that_fits]);

    let project = Project::new(&wheel());
    project.try_build(&["-p", "wants-cuda"]).unwrap_or_else(|text| panic!("{text}"));
    let report = |capability| {
        let mut command = on(capability, alone(&project.slot.target_dir().join("release/report")));
        command.env("LD_PRELOAD", &driver);
        command
    };
    let row = "cuda     yes        yes         yes    yes    yes      ";
    assert_says(report("70"), 0, &[&format!("{row}no"), "cuda:0 is sm_70", kernels, wheel_that_fits]);
    assert_says(report("89"), 0, &[&format!("{row}yes")]);
}
