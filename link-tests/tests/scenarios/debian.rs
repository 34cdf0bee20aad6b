//! What needs Debian 12's package `libtorch-dev`. On another system `ci/test` names these as a skip.

use crate::*;

#[test]
fn the_loader_passes_over_debians_libtorch_and_says_why() {
    let program = loading::hermetic(&loading::BUILT.join("load_at_run_time"), &["cpu", text(&conda()), "/usr"]);
    assert_says(program, 1, &["it is 2.13.0", "it is 1.13"]);
}

#[test]
fn doctor_lists_debians_libtorch_below_the_one_that_is_taken() {
    let mut doctor = tensorlink(&["doctor", "torch"]);
    doctor.env_remove("LIBTORCH").env("VIRTUAL_ENV", wheel().parent().unwrap());
    assert_says(doctor, 0, &[&format!("taken    {}", text(&wheel().join("lib"))), "other    /usr/lib"]);
}
