//! Packages with state that do not carry their exported conditions. Each adds its input to 16 totals.

use crate::packages::Package;
use crate::*;

fn filled(value: f32) -> Tensor {
    call("aten::view", &[vector(&[value; 16]).value(), tl_value::int_list(&[4, 4])])
}

/// Returns the sum of the totals, after a call that adds 1.
fn step(package: &Package) -> f32 {
    package.outputs(&[vector(&[1.])]).unwrap()[1].values()[0]
}

fn weightless() -> Package {
    Package::load(&file("tally-weightless.pt2")).unwrap()
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn the_first_shared_tensor_is_the_initial_value_of_state_that_had_none() {
    let package = weightless();
    assert_fails(package.reset(), TL_ERROR_VALUE, "is not set");
    let total = filled(2.);
    package.share(c"total", &total).unwrap();
    package.share(c"scale", &filled(1.)).unwrap();
    assert_eq!([step(&package), step(&package)], [48., 64.]);
    assert_eq!(total.values()[0], 4.);

    assert_eq!(step(&package.instance().unwrap()), 48.);
    package.reset().unwrap();
    assert_eq!(total.values()[0], 2.);
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_buffer_that_may_be_state_is_replaced_only_while_there_is_one_instance() {
    let package = weightless();
    package.set_weights(&[("total", &filled(0.)), ("scale", &filled(1.))]).unwrap();
    let other = package.instance().unwrap();
    assert_fails(package.set_weights(&[("scale", &filled(2.))]), TL_ERROR_VALUE, "whether calls change \"scale\"");
    assert_eq!([step(&package), step(&other)], [16., 16.]);

    drop(other);
    package.set_weights(&[("scale", &filled(2.))]).unwrap();
    assert_eq!([step(&package), step(&package.instance().unwrap())], [48., 32.]);
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn state_that_inductor_folded_as_a_constant_is_refused() {
    assert_fails(Package::load(&file("tally-folded.pt2")), TL_ERROR_FILE, "its calls change \"total\"");
}
