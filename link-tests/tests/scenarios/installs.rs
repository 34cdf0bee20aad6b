//! Installs that are damaged, shadowed, mixed or oddly placed.

use crate::*;
use std::fs;

#[test]
fn another_libtorch_first_on_the_library_path_does_not_load() {
    let (library, impostors) = (wheel().join("lib/libtorch_cpu.so"), conda().join("lib"));
    let mut pinned = Project::new(&wheel()).build("direct");
    assert_facts(pinned.env("LD_LIBRARY_PATH", &impostors), &[&HAS_CUDA[..], &[("path", text(&library))]].concat());

    // The control: without a pin the loader takes the other copy's CPU part, which lacks what the CUDA part needs.
    let mut bare = Project::new(&wheel()).set("TENSORLINK_RUNTIME_PATH", "system").build("direct");
    bare.env("LD_LIBRARY_PATH", std::env::join_paths([&impostors, &wheel().join("lib")]).unwrap());
    let loaded = process::capture(bare.env("LD_TRACE_LOADED_OBJECTS", "1")).unwrap().stdout;
    let loaded = String::from_utf8_lossy(&loaded);
    assert!(loaded.contains(&format!("libtorch_cpu.so => {}/libtorch_cpu.so", text(&impostors))), "{loaded}");
    bare.env_remove("LD_TRACE_LOADED_OBJECTS");
    assert_says(bare, 127, &["symbol lookup error", "undefined symbol"]);
}

#[test]
fn a_missing_library_is_named_with_the_one_that_needs_it() {
    let dir = tempfile::tempdir().unwrap();
    let torch = linked_copy(dir.path());
    Project::new(&torch).assert_refused(&[
        "is missing",
        "libcusparse.so",
        &format!("by {}/lib/libtorch_cuda.so", torch.display()),
    ]);
}

#[test]
fn headers_of_another_install_are_refused() {
    Project::new(&wheel()).set("LIBTORCH_INCLUDE", conda()).assert_refused(&[
        "different installs",
        text(&conda()),
        text(&wheel()),
    ]);

    // Only the library's own content can tell here.
    let dir = tempfile::tempdir().unwrap();
    link_entries(&wheel().join("lib"), &dir.path().join("lib")).unwrap();
    symlink(conda().join("include"), dir.path().join("include")).unwrap();
    Project::new(dir.path()).assert_refused(&["different installs", "2.13.0", "no trace"]);
}

#[test]
fn condas_newer_libstdcxx_is_pinned_for_dependents_cxx_too() {
    let project = Project::new(&conda());
    assert_facts(&mut project.build("cxx-dependent"), &[("version", "2.13.0"), ("type", "CPUDoubleType")]);
    let program =
        tensorlink_inspect::SharedObject::open(project.slot.target_dir().join("release/cxx-dependent")).unwrap();
    assert!(!program.needed().iter().any(|needed| needed.contains("omp")), "{:?}", program.needed());
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn the_old_string_abi_reaches_dependents_cxx() {
    let old = provision::wheel(provision::OLD_ABI_WHEEL).unwrap();
    assert_facts(
        &mut Project::new(&old).build("cxx-dependent"),
        &[("version", provision::OLD_ABI_WHEEL), ("type", "CPUDoubleType")],
    );
    Project::new(&old).set("LIBTORCH_CXX11_ABI", "1").assert_refused(&["pre-C++11"]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_path_with_spaces_quotes_and_commas_stays_text() {
    let dir = tempfile::Builder::new().prefix("it's \"my\" tørch, $HOME `id` \\ ").tempdir().unwrap();
    let torch = linked_copy(dir.path());
    symlink(wheel().with_file_name("nvidia"), dir.path().join("nvidia")).unwrap();
    let library = torch.join("lib/libtorch_cpu.so");
    assert_facts(&mut Project::new(&torch).build("direct"), &[&HAS_CUDA[..], &[("path", text(&library))]].concat());
}

#[test]
fn a_program_that_is_shipped_with_its_libraries_runs_after_a_move() {
    let project = Project::new(&wheel()).set("TENSORLINK_RUNTIME_PATH", "origin:torch/lib");
    assert_lacks_library(project.build("direct"), "/release/torch/lib/lib");

    let dir = tempfile::tempdir().unwrap();
    let (before, after) = (dir.path().join("before"), dir.path().join("after"));
    linked_copy(&before);
    symlink(wheel().with_file_name("nvidia"), before.join("nvidia")).unwrap();
    fs::copy(project.slot.target_dir().join("release/direct"), before.join("direct")).unwrap();
    fs::rename(before, &after).unwrap();
    let library = after.join("torch/lib/libtorch_cpu.so");
    assert_facts(&mut alone(&after.join("direct")), &[&HAS_CUDA[..], &[("path", text(&library))]].concat());
}
