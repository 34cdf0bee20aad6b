//! `cargo tensorlink` on real libraries. Every cell of the matrix checks `verify` too.

use crate::*;
use link_tests::workspace::{cache, reset_dir};
use std::fs;

/// Builds against a copy of an install, bundles, deletes the copy, moves the bundle, and gives its folder.
fn bundled(install: &Path, name: &str, mode: &str) -> PathBuf {
    // A fixed place, so that its shim stays cached.
    let dir = cache().unwrap().join("work").join(name);
    reset_dir(&dir).unwrap();
    process::stdout(Command::new("cp").arg("-al").arg(install).arg(dir.join("install"))).unwrap();
    let project = Project::new(&dir.join("install")).set("TENSORLINK_RUNTIME_PATH", mode);
    let program = PathBuf::from(project.build("direct").get_program());
    assert_says(tensorlink(&["bundle", text(&program), "--out", text(&dir.join("dist"))]), 0, &["It needs glibc"]);
    fs::remove_dir_all(dir.join("install")).unwrap();
    fs::rename(dir.join("dist"), dir.join("moved")).unwrap();
    let library = dir.join("moved/lib/libtorch_cpu.so");
    let said = process::stdout(&mut tensorlink(&["verify", text(&dir.join("moved/direct"))])).unwrap();
    assert!(said.lines().count() <= 20 && !said.contains("warning"), "{said}");
    assert_facts(
        &mut alone(&dir.join("moved/direct")),
        &[("sum", "11 22 33"), ("openmp", "1"), ("path", text(&library))],
    );
    dir.join("moved")
}

#[test]
fn a_bundle_of_condas_libtorch_runs_without_the_install() {
    fs::remove_dir_all(bundled(&conda(), "bundle-conda", "absolute")).unwrap();
}

#[test]
#[ignore = "ci/full runs it"]
fn a_bundle_of_the_cuda_wheel_does_so_from_every_mode() {
    for mode in ["absolute", "origin:torch/lib", "system"] {
        let dir = bundled(wheel().parent().unwrap(), "bundle-wheel", mode);
        assert_facts(&mut alone(&dir.join("direct")), &HAS_CUDA);
        let names: Vec<_> = ["lib", "licenses"]
            .iter()
            .flat_map(|below| fs::read_dir(dir.join(below)).unwrap())
            .map(|entry| entry.unwrap().file_name())
            .collect();
        let has = |start: &str| names.iter().any(|name| name.to_string_lossy().starts_with(start));
        let wanted =
            ["libcudnn_ops", "libnvrtc-builtins", "libtorch_cuda_linalg", "libcusolver.so", "torch-2", "nvidia_cudnn"];
        assert!(wanted.into_iter().all(has) && !has("libcuda.so") && !has("libc.so"), "{names:?}");
        // What libtorch opens later must load there too.
        for library in ["libtorch_cuda_linalg.so", "libcudnn_adv.so.9"] {
            assert_says(tensorlink(&["verify", text(&dir.join("lib").join(library)), "--run"]), 0, &[]);
        }
        fs::remove_dir_all(dir).unwrap();
    }
}

#[test]
fn verify_names_both_where_another_libtorch_wins() {
    let project = Project::new(&wheel()).set("TENSORLINK_RUNTIME_PATH", "system");
    let program = PathBuf::from(project.build("direct").get_program());
    let (other, own) = (conda().join("lib"), wheel().join("lib"));
    let verify = |dirs: &[&Path]| {
        tensorlink(&[
            "verify",
            text(&program),
            "--require=cuda",
            "--run",
            "--library-path",
            std::env::join_paths(dirs).unwrap().to_str().unwrap(),
        ])
    };
    assert_says(verify(&[&own]), 0, &["guard yes, hooks yes, kernels yes; seen running"]);
    let parts = [
        "without CUDA shadows one with it",
        "built against libtorch 2.15.0, but loads 2.13.0",
        "symbols are missing",
        text(&other),
        text(&own),
    ];
    assert_says(verify(&[&other, &own]), 1, &parts);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn the_matrix_gates_a_package_on_the_wheel() {
    let project = Project::new(&wheel());
    let matrix = |package| {
        let mut cargo = project.cargo("tensorlink");
        let dirs = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
        cargo.env("PATH", std::env::join_paths([CLI.with_file_name("")].into_iter().chain(dirs)).unwrap());
        cargo.args(["matrix", "O1-off-mold", "--exec", "--library-path", text(&wheel().join("lib")), "-p", package]);
        cargo
    };
    assert_says(matrix("direct"), 0, &["libtorch 2.15.0+cu132", "1 passed, 0 failed"]);
    assert_says(matrix("control-app"), 1, &["CUDA is installed, but was not linked", "0 passed, 1 failed"]);
}

#[test]
fn doctor_takes_what_the_build_takes_and_its_pkg_config_file_keeps_cuda_in_cxx() {
    let dir = tempfile::tempdir().unwrap();
    let mut doctor = tensorlink(&["doctor", "torch", "--write-pc", text(dir.path())]);
    doctor.env_remove("LIBTORCH").env("VIRTUAL_ENV", wheel().parent().unwrap());
    assert_says(
        doctor,
        0,
        &[
            &format!("taken    {}", text(&wheel().join("lib"))),
            "2.15.0+cu132, shared, C++11 string ABI, from VIRTUAL_ENV",
        ],
    );

    fs::write(
        dir.path().join("main.cpp"),
        "#include <c10/core/DeviceType.h>\nint main() { return c10::DeviceTypeName(c10::kCPU).empty(); }",
    )
    .unwrap();
    let script = "c++ -std=c++20 main.cpp -o main $(PKG_CONFIG_PATH=. pkg-config --cflags --libs libtorch)";
    process::stdout(Command::new("sh").args(["-c", script]).current_dir(dir.path())).unwrap();
    assert_says(
        tensorlink(&["verify", text(&dir.path().join("main")), "--require=cuda", "--run"]),
        0,
        &["seen running"],
    );
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_bundle_of_tensorflows_wheel_has_its_notices() {
    let wheel = link_tests::tensorflow::provision::pinned().unwrap();
    let project = Project::new("".as_ref()).set("TENSORFLOW_DIR", &wheel);
    let (program, dir) = (project.build("tf-app"), tempfile::tempdir().unwrap());
    let out = dir.path().join("dist");
    let said =
        process::stdout(tensorlink(&["bundle", "--json", "--out", text(&out)]).arg(program.get_program())).unwrap();
    assert!(said.contains("/tensorflow/THIRD_PARTY_NOTICES.txt") && !said.contains("no licence"), "{said}");
}
