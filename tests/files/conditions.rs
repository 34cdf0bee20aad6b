//! What an error says about an input that a package does not take.

use crate::packages::Package;
use crate::*;

fn zeros(sizes: &[i64]) -> Tensor {
    call("aten::zeros", &[tl_value::int_list(sizes)])
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn a_broken_relation_names_the_inputs_and_the_condition() {
    let package = Package::load(&file("related.pt2")).unwrap();
    let run = |lengths: [i64; 3]| package.outputs(&lengths.map(|length| zeros(&[length])));
    for part in ["q.size()[0]", "<=", "input 0 (`q`) has the sizes [20000000]", "input 1 (`k`) has the sizes [2]"] {
        assert_fails(run([20_000_000, 2, 24]), TL_ERROR_VALUE, part);
    }
    assert_fails(run([4, 8, 26]), TL_ERROR_VALUE, "input 2 (`quads`)");
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn a_plain_package_says_that_its_bound_is_the_compiled_one() {
    let package = Package::load(&file("convolution-plain.pt2")).unwrap();
    let outcome = || package.outputs(&[zeros(&[257, 3, 16, 16])]);
    // A plain package of 2.6 has no bounds, and warns about that when it is loaded.
    if !is_at_least(2, 7) {
        return assert_eq!(outcome().unwrap()[0].sizes(), [257, 4]);
    }
    for part in ["size 257 in dimension 0, but the model takes 1 to 256", "the compiled range", "tensorlink_export.py"]
    {
        assert_fails(outcome(), TL_ERROR_VALUE, part);
    }
}
