//! Makes the calls that `link-tests/python/agreement.py` recorded, on every package in the folder.

use crate::packages::Package;
use crate::weights::load;
use crate::*;

/// The largest difference from Python, as a part of the largest value.
const TOLERANCE: f32 = 2e-4;

/// One recorded call. Python refused it if it has no outputs.
pub struct Call {
    pub inputs: Vec<Tensor>,
    pub outputs: Option<Vec<Tensor>>,
    /// The values that the inputs had afterwards.
    after: Option<Vec<Tensor>>,
}

pub fn calls(name: &str) -> Vec<Call> {
    let list = load(&format!("{name}.calls")).unwrap();
    let tensors = |dict: &tl_value, key: &str| unsafe {
        let entry = dict.payload.span.as_slice::<tl_entry>().iter().find(|it| show(&it.key) == format!("'{key}'"))?;
        Some(
            entry
                .value
                .payload
                .span
                .as_slice::<tl_value>()
                .iter()
                .map(|it| Tensor::retain(it.payload.tensor))
                .collect(),
        )
    };
    let call = |dict| Call {
        inputs: tensors(dict, "inputs").unwrap(),
        outputs: tensors(dict, "outputs"),
        after: tensors(dict, "after"),
    };
    unsafe { list.0.payload.span.as_slice() }.iter().map(call).collect()
}

/// Returns the largest relative difference.
#[track_caller]
pub fn assert_near(ours: &[Tensor], pythons: &[Tensor], what: &str) -> f32 {
    assert_eq!(ours.len(), pythons.len(), "{what}");
    let mut largest = 0f32;
    for (ours, python) in ours.iter().zip(pythons) {
        assert_eq!((ours.sizes(), ours.dtype()), (python.sizes(), python.dtype()), "{what}");
        let expected = python.values();
        let scale = expected.iter().fold(1f32, |scale, value| scale.max(value.abs()));
        for (value, expected) in ours.values().into_iter().zip(expected) {
            let difference = (value - expected).abs() / scale;
            assert!(difference <= TOLERANCE, "{what}: {value} is not {expected}");
            largest = largest.max(difference);
        }
    }
    largest
}

#[test]
#[ignore = "needs TEST_FILES, and the release that compiled its packages"]
fn each_package_gives_pythons_results_and_refuses_what_python_refuses() {
    let paths = std::fs::read_dir(file("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = paths.filter_map(|name| Some(name.strip_suffix(".calls")?.to_owned())).collect();
    assert!(!names.is_empty());
    for name in names {
        let package = Package::load(&file(&format!("{name}.pt2"))).unwrap();
        let (mut largest, mut accepted, mut refused) = (0f32, 0, 0);
        for Call { inputs, outputs, after } in calls(&name) {
            let what = format!("{name} with {:?}", inputs.iter().map(Tensor::sizes).collect::<Vec<_>>());
            match (package.outputs(&inputs), outputs.zip(after)) {
                (Ok(ours), Some((outputs, after))) => {
                    largest = largest.max(assert_near(&ours, &outputs, &what));
                    assert_near(&inputs, &after, &what);
                    accepted += 1;
                }
                (Err(error), None) => {
                    assert!(error.kind() == TL_ERROR_VALUE && error.message().contains("input "), "{what}: {error}");
                    refused += 1;
                }
                (Ok(_), None) => panic!("{what} was accepted"),
                (Err(error), _) => panic!("{what}: {error}"),
            }
        }
        assert!(accepted > 0 && (refused > 0 || name.ends_with("-plain")), "{name}");
        println!("{name}: {accepted} calls differ by at most {largest:.1e}, and {refused} are refused");
    }
}
