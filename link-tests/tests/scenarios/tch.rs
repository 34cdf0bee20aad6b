//! The real tch, with our one line and without it.

use crate::*;
use link_tests::axes::Linker;
use link_tests::tools::OnTch;

pub fn cured(name: &str, features: &'static str, linker: Linker) {
    let dir = tempfile::tempdir().unwrap();
    let (program, library) = (
        OnTch { linker, ..OnTch::new(features).unwrap() }.build(name, dir.path()).unwrap(),
        wheel().join("lib/libtorch_cpu.so"),
    );
    assert_facts(
        &mut alone(&program),
        &[("sum", "11 22 33"), ("cuda", "registered"), ("openmp", "1"), ("path", text(&library))],
    );
    assert_says(tensorlink(&["verify", text(&program), "--require=cuda"]), 0, &["cuda  registered"]);
}

/// Whether it lost CUDA. `verify` must say the same.
fn control(linker: Linker) -> bool {
    let dir = tempfile::tempdir().unwrap();
    let (program, lib_dir) =
        (OnTch { linker, ..OnTch::new("").unwrap() }.build("line-last", dir.path()).unwrap(), wheel().join("lib"));
    // With a clean environment it never gets the wheel: the loader finds no libtorch, or the system's, which does not fit.
    let trace = process::capture(alone(&program).env("LD_TRACE_LOADED_OBJECTS", "1")).unwrap().stdout;
    let trace = String::from_utf8_lossy(&trace);
    let found = trace.lines().find_map(|line| line.trim().strip_prefix("libtorch_cpu.so => ")).expect(&trace);
    assert!(!found.starts_with(text(&lib_dir)), "{trace}");
    match found {
        "not found" => assert_lacks_library(alone(&program), "libtorch"),
        _ => assert_says(alone(&program), 127, &["symbol lookup error", "undefined symbol: _ZN"]),
    }
    let seen = Observation::of(alone(&program).env("LD_LIBRARY_PATH", &lib_dir)).unwrap();
    let is_lost = seen.facts()["cuda"] == "missing operator";
    let verify =
        |library_path| tensorlink(&["verify", text(&program), "--require=cuda", "--library-path", library_path]);
    if is_lost {
        for library_path in ["", text(&lib_dir)] {
            assert_says(
                verify(library_path),
                1,
                &["error: CUDA is installed, but was not linked", "`use tensorlink_sys as _;`"],
            );
        }
    } else {
        assert_eq!(seen.facts()["cuda"], "registered");
        assert_says(verify(text(&lib_dir)), 0, &[]);
    }
    is_lost
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn one_line_gives_cuda_and_a_clean_start() {
    assert!(control(Linker::RustLld));
    cured("line-last", "cure", Linker::RustLld);
}

#[test]
#[ignore = "ci/full runs it"]
fn with_every_linker_and_in_both_orders() {
    for &linker in Linker::LINUX {
        println!(
            "{}: the control {}",
            linker.word(),
            if control(linker) { "lost CUDA" } else { "kept CUDA, but does not start alone" }
        );
        ["line-first", "line-last"].into_iter().for_each(|name| cured(name, "cure", linker));
    }
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn tensors_pass_both_ways_with_no_copy() {
    let dir = tempfile::tempdir().unwrap();
    let said =
        process::stdout(&mut alone(&OnTch::new("cure").unwrap().build("exchange", dir.path()).unwrap())).unwrap();
    assert_eq!(said, "same memory: true\ngradient through both: [2.0, 2.0, 2.0]\n");
}
