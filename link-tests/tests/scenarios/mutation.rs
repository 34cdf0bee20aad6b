//! The matrix goes red when the mechanism is taken out of a copy of the crate.

use crate::*;
use link_tests::workspace::{cache, reset_dir};
use std::fs;

/// Runs cells on a copy in which `from` became `to`, and checks that each fails with `evidence`.
pub fn assert_red(name: &str, (file, from, to): (&str, &str, &str), filters: &[&str], evidence: &str) {
    // A fixed place, so that the slots do not gather one build for each run.
    let copy = cache().unwrap().join("work").join(name);
    reset_dir(&copy).unwrap();
    packaging::copy_checkout(&copy);
    let source = fs::read_to_string(copy.join(file)).unwrap();
    assert_eq!(source.matches(from).count(), 1, "{file} no longer has {from}");
    fs::write(copy.join(file), source.replace(from, to)).unwrap();

    let mut runner = Command::new(env!("CARGO_BIN_EXE_link-tests"));
    runner.args(filters).args(["-j1", "--json", "report.json", "--libtorch"]).arg(wheel());
    let output = process::capture(runner.env("LINK_TESTS_CHECKOUT", &copy).current_dir(&copy)).unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", process::tail(&output.stderr));
    let report: serde_json::Value = serde_json::from_slice(&fs::read(copy.join("report.json")).unwrap()).unwrap();
    assert!(report["failed"].as_u64().unwrap() >= filters.len() as u64);
    for cell in report["cells"].as_array().unwrap() {
        assert!(cell["verdict"] == "failed" && cell["detail"].as_str().unwrap().contains(evidence), "{cell:#}");
    }
}

#[test]
fn without_anchors_cuda_is_lost() {
    let mutation =
        ("crates/build/src/link/shared/mod.rs", "self.pins.iter().filter_map(Pin::anchor).collect()", "Vec::new()");
    assert_red("no-anchors", mutation, &["shared/product/O3-off"], "guard.cuda is false");
}

pub const NO_REGISTRARS: (&str, &str, &str) =
    ("crates/build/src/link/archives/mod.rs", "groups.wanted.contains(&registrar.group)", "false");

#[test]
#[ignore = "slow: ci/full runs it"]
fn without_registrars_the_guards_are_lost() {
    assert_red("no-registrars", NO_REGISTRARS, &["slice/product/O3-off-lld"], "guard.cpu is false");
}
