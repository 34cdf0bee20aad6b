//! Settings, compilers and platforms, as a build meets them.

use crate::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn requiring_cuda_of_a_cpu_build_fails() {
    Project::new(&conda()).set("TENSORLINK_REQUIRE", "cuda").assert_refused(&[
        "CUDA is required",
        "CPU-only",
        "2.13.0+cpu",
    ]);
}

#[test]
fn each_way_to_have_no_cuda_has_its_own_message() {
    let cases = [
        (conda(), "", "CUDA is not installed: this libtorch is a CPU-only build", "2.13.0"),
        (wheel(), "cpu", "CUDA is installed, but was not linked: TENSORLINK_BACKENDS left it out", "2.15.0"),
        (wheel(), "", "CUDA is registered, but not usable: ", "2.15.0"),
    ];
    for (libtorch, backends, cause, version) in cases {
        let mut program = Project::new(&libtorch).set("TENSORLINK_BACKENDS", backends).build("wants-cuda");
        // A machine with a GPU then has the third message too.
        let output = process::capture(program.env("CUDA_VISIBLE_DEVICES", "")).unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        let library = format!("{}/lib/libtorch_cpu.so ({version})", libtorch.display());
        assert!(message.contains(cause) && message.contains(&library) && message.lines().count() <= 4, "{message}");
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn leaving_cuda_out_keeps_its_libraries_out() {
    let mut program = Project::new(&wheel()).set("TENSORLINK_BACKENDS", "cpu").build("direct");
    assert_facts(&mut program, &[("guard.cpu", "true"), ("guard.cuda", "false"), ("sum", "11 22 33")]);
    assert!(!process::stdout(program.env("LD_TRACE_LOADED_OBJECTS", "1")).unwrap().contains("libtorch_cuda"));
}

#[test]
fn a_compiler_that_is_too_old_or_absent_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let old = dir.path().join("old-g++");
    // A STAND-IN for an old compiler: the real one, held to C++17.
    fs::write(&old, "#!/bin/sh\n[ \"$1\" = --version ] && exec echo g++ 8.3.0\nexec g++ \"$@\" -std=c++17\n").unwrap();
    fs::set_permissions(&old, fs::Permissions::from_mode(0o755)).unwrap();
    Project::new(&wheel()).set("CXX", &old).assert_refused(&["cannot compile C++20", "old-g++ (g++ 8.3.0)", "2.15.0"]);
    Project::new(&wheel()).set("CXX", "no-such-g++").assert_refused(&["no C++ compiler", "no-such-g++"]);
}

#[test]
fn docs_rs_documents_a_dependent_with_no_library() {
    let project = Project::new(Path::new("/no/such/libtorch"));
    project.assert_refused(&["/no/such/libtorch does not exist"]);
    let project = project.set("DOCS_RS", "1");
    process::stdout(project.cargo("doc").args([
        "--release",
        "--no-deps",
        "-p",
        "cxx-dependent",
        "-p",
        "tensorlink-sys",
    ]))
    .unwrap();
    assert!(project.slot.target_dir().join("doc/tensorlink_sys/torch/fn.tl_tensor_add.html").exists());
}

#[test]
fn crt_static_is_refused_before_linking() {
    let host = cargo_tensorlink::matrix::Toolchain::find().unwrap().host;
    let archives = link_tests::slice::install().unwrap();
    for (libtorch, only_shared) in [(wheel(), "libtorch_cpu.so"), (archives, "libcudart.so.12")] {
        let project =
            Project::new(&libtorch).set("CARGO_BUILD_TARGET", &host).set("RUSTFLAGS", "-Ctarget-feature=+crt-static");
        project.assert_refused(&["+crt-static", "only shared", only_shared]);
    }
}
