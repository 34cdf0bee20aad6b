//! What needs the full static build: groups of registrars, and the feature `source`.

use crate::extras::{EXTRA_LIBS, archive, assert_lines};
use crate::mutation::{NO_REGISTRARS, assert_red};
use crate::*;
use link_tests::tools::OnTch;
use std::fs;

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn a_static_link_keeps_an_archive_and_names_each_group_that_it_lacks() {
    let archives = provision::archives().unwrap().unwrap();
    let project =
        Project::new(&archives).set("TENSORLINK_STATIC_KEEP", "inference").set(EXTRA_LIBS, archive(&archives));
    let lines = [
        ("add", "[2.0, 4.0]"),
        ("triple", "[3.0, 6.0]"),
        ("autograd", "add autograd to TENSORLINK_STATIC_KEEP"),
        ("sparse", "add sparse to TENSORLINK_STATIC_KEEP"),
        ("quantize", "add quantized to TENSORLINK_STATIC_KEEP"),
        ("quantized", "add quantized to TENSORLINK_STATIC_KEEP"),
    ];
    assert_lines(&mut project.build("calls-op"), &lines);
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn without_registrars_the_full_static_build_loses_them_too() {
    assert_red("no-registrars-full", NO_REGISTRARS, &["static/product/O3-off-lld"], "guard.cpu is false");
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn the_build_script_links_what_it_built_from_source() {
    // A STAND-IN tree, which installs the real archives.
    let (dir, archives) = (tempfile::tempdir().unwrap(), provision::archives().unwrap().unwrap());
    let install = |part| {
        format!("file(CREATE_LINK [[{}/{part}]] ${{CMAKE_INSTALL_PREFIX}}/{part} SYMBOLIC)\n", archives.display())
    };
    let tree = dir.path().join("source");
    for part in ["c10", "aten"] {
        fs::create_dir_all(tree.join(part)).unwrap();
    }
    let project = "cmake_minimum_required(VERSION 3.18)\nproject(stand_in NONE)\ninstall(CODE \"\")\n".to_owned();
    fs::write(tree.join("CMakeLists.txt"), project + &["include", "lib", "share"].map(install).concat()).unwrap();

    let project =
        Project::new(&wheel()).set("LIBTORCH_SOURCE", &tree).set("TENSORLINK_CACHE_DIR", dir.path().join("cache"));
    let project = project.set("TENSORLINK_STATIC_KEEP", "inference");
    project.assert_refused(&["the feature `source` is off"]);
    let build = || project.try_build(&["-p", "direct", "--features", "tensorlink-sys/source"]).unwrap();
    build();
    let program = project.slot.target_dir().join("release/direct");
    assert_facts(&mut alone(&program), &[("guard.cuda", "true"), ("sum", "11 22 33"), ("path", text(&program))]);
    assert!(!build().contains("Compiling"));
}

#[test]
#[ignore = "needs the full static build: ci/full runs it"]
fn tch_trains_and_traces_with_a_static_libtorch() {
    let (dir, libtorch) = (tempfile::tempdir().unwrap(), provision::archives().unwrap().unwrap());
    let program = OnTch { libtorch, ..OnTch::new("adapter").unwrap() }.build("by-hand", dir.path()).unwrap();
    assert!(!process::stdout(Command::new("ldd").arg(&program)).unwrap().contains("libtorch_cpu"));
    let run = |step| process::stdout(alone(&program).arg(step).arg(dir.path())).unwrap();
    assert!(
        run("compute").contains("adamw: Float [7]") && run("write").is_empty() && run("read").contains("traced: Float")
    );
}
