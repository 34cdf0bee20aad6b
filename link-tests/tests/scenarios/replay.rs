//! PyTorch's own operator samples, through the C ABI.

use crate::*;
use link_tests::python;

/// Whether `replay.py` passed, and what it printed.
fn replay(arguments: &[&str], program_arguments: &[&str]) -> (bool, String) {
    let project = Project::new(&wheel());
    let mut script = python::script("replay.py").unwrap();
    script.args(arguments).arg("--").arg(project.build("replay").get_program()).args(program_arguments);
    let output = process::capture(&mut script).unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned() + &process::tail(&output.stderr);
    println!("{text}");
    (output.status.success(), text)
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn one_sample_of_each_operator_agrees_with_python() {
    assert!(replay(&[], &[]).0);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn every_sample_agrees_with_python() {
    assert!(replay(&["--all"], &[]).0);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_dropped_argument_is_seen() {
    let (passed, text) = replay(&[], &["--control"]);
    assert!(!passed && text.contains("FAILED aten::addmm"));
}
