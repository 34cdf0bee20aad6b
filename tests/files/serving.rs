//! A package with dynamic sizes and a table of embeddings, called as a server would.

use crate::packages::Package;
use crate::weights::load;
use crate::*;

fn filled(value: i64, sizes: &[i64]) -> Tensor {
    call("aten::full", &[tl_value::int_list(sizes), tl_value::int(value), tl_value::int(TL_DTYPE_INT64.into())])
}

fn embed(package: &Package, ids: &Tensor) -> Result<Vec<f32>, Error> {
    let mask = filled(1, &ids.sizes());
    let outputs = Owned::of(|out| unsafe { tl_package_run(package.0, [ids.0, mask.0].as_ptr(), 2, out) })?;
    Ok(Tensor::retain(unsafe { outputs.0.payload.span.as_slice() }[0]).values())
}

fn one_sentence() -> Tensor {
    Tensor::floats(&[0., 1., 2., 3., 4., 5., 6., 7., 8.], &[1, 9]).cast(TL_DTYPE_INT64).unwrap()
}

fn is_near(values: &[f32], name: &str) -> bool {
    let expected = load("expected.pt").unwrap().entry(name).values();
    values.len() == expected.len() && values.iter().zip(expected).all(|(ours, python)| (ours - python).abs() < 1e-5)
}

#[track_caller]
pub fn assert_works(package: &Package) {
    assert_fails(embed(package, &filled(100_000, &[64, 128])), TL_ERROR_INDEX, "index out of bounds");
    assert!(is_near(&embed(package, &one_sentence()).unwrap(), "output"));
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_batch_of_one_works_and_each_wrong_input_is_named() {
    for name in ["embedder.pt2", "unzipped", "unzipped/embedder", "topless.pt2"] {
        let package = Package::load(&file(name)).unwrap();
        assert_works(&package);
        for (sizes, part) in [
            (&[9][..], "input 0 has rank 1, but the model takes rank 2"),
            (&[], "input 0 has rank 0"),
            (&[2, 600], "input 0 has size 600 in dimension 1, but the model takes 1 to 256"),
            (&[513, 2], "input 0 has size 513 in dimension 0"),
            (&[0, 9], "input 0 has size 0 in dimension 0"),
        ] {
            assert_fails(embed(&package, &filled(1, sizes)), TL_ERROR_VALUE, part);
        }
        let ids = filled(1, &[4, 9]);
        let padded =
            call("aten::narrow", &[filled(1, &[4, 10]).value(), tl_value::int(1), tl_value::int(0), tl_value::int(9)]);
        for (mask, part) in [
            (filled(1, &[3, 9]), "input 1 (`mask`) has size 3 in dimension 0, but the model takes 4, to match"),
            (ids.cast(TL_DTYPE_BOOL).unwrap(), "input 1 (`mask`) has the dtype bool, but the model takes int64"),
            (padded, "input 1 (`mask`) has stride 10 in dimension 0, but the model takes 9"),
        ] {
            assert_fails(package.run(&[ids.0, mask.0]), TL_ERROR_VALUE, part);
        }
    }
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn one_bad_token_fails_only_its_own_call_whichever_thread_of_the_loop_meets_it() {
    let options = tl_package_options { runners: 2, ..Default::default() };
    let package = Package::load_with(&file("embedder.pt2"), options).unwrap();
    let work = |thread: usize| {
        for round in 0..20 {
            let mut ids = [1.; 64 * 16];
            ids[(thread * 257 + round * 51) % (64 * 16)] = [100., -101.][round % 2];
            let ids = Tensor::floats(&ids, &[64, 16]).cast(TL_DTYPE_INT64).unwrap();
            assert_fails(embed(&package, &ids), TL_ERROR_INDEX, "< 100");
            assert_works(&package);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|thread| drop(scope.spawn(move || work(thread)))));
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn derived_sizes_are_checked_and_a_division_by_zero_fails_only_its_own_call() {
    let options = tl_package_options { runners: 2, ..Default::default() };
    let package = Package::load_with(&file("divider.pt2"), options).unwrap();
    let run = |pairs, count, divisor, square: [i64; 2]| {
        package.run(&[filled(3, &[pairs]).0, filled(divisor, &[count]).0, filled(1, &square).0])
    };
    assert_eq!(run(2, 1, 2, [2, 2]).unwrap(), "[<7>]");
    assert_fails(run(100, 3, 2, [2, 2]), TL_ERROR_VALUE, "input 1 has size 3 in dimension 0, but the model takes 50");
    assert_fails(run(5, 2, 2, [2, 2]), TL_ERROR_VALUE, "input 0 has size 5");
    assert_fails(run(4, 2, 2, [3, 4]), TL_ERROR_VALUE, "input 2 has size 4 in dimension 1");
    assert_fails(run(4, 2, 2, [1, 1]), TL_ERROR_VALUE, "takes 2 to 65");
    std::thread::scope(|scope| {
        scope.spawn(|| (0..50).for_each(|_| assert_fails(run(1 << 17, 1 << 16, 0, [2, 2]), TL_ERROR_VALUE, "by zero")));
        (0..500).for_each(|_| assert_eq!(run(4, 2, 2, [2, 2]).unwrap(), "[<7 7>]"));
    });
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn weights_are_replaced_all_at_once_while_another_thread_runs() {
    let options = tl_package_options { runners: 2, ..Default::default() };
    let (package, saved) = (Package::load_with(&file("embedder.pt2"), options).unwrap(), load("embedder.pt").unwrap());
    let names = Owned::of(|out| unsafe { tl_package_weight_names(package.0, out) }).unwrap().strings();
    assert_eq!(names, ["head.weight", "table.weight"]);
    let (table, head) = (saved.entry("table.weight"), saved.entry("head.weight"));
    let zeros = call("aten::zeros_like", &[table.value()]);
    let doubled = call("aten::mul.Scalar", &[head.value(), tl_value::int(2)]);

    assert_fails(package.set_weights(&[("table.weight", &zeros), ("x", &head)]), TL_ERROR_NOT_FOUND, "\"x\"");
    assert_fails(package.set_weights(&[("table.weight", &head)]), TL_ERROR_VALUE, "is float32 [100, 64], but got");
    assert_works(&package);

    // With a table of zeros the model gives its bias. The old table with the doubled head would give neither.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut outputs = (0..200).map(|_| embed(&package, &one_sentence()).unwrap());
            assert!(outputs.all(|values| is_near(&values, "output") || is_near(&values, "bias")));
        });
        for _ in 0..100 {
            package.set_weights(&[("table.weight", &table), ("head.weight", &head)]).unwrap();
            package.set_weights(&[("head.weight", &doubled), ("table.weight", &zeros)]).unwrap();
        }
    });
    assert!(is_near(&embed(&package, &one_sentence()).unwrap(), "bias"));
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_package_without_weights_runs_once_it_has_them_all() {
    let (package, saved) = (Package::load(&file("weightless.pt2")).unwrap(), load("embedder.pt").unwrap());
    package.set_weights(&[("head.weight", &saved.entry("head.weight"))]).unwrap();
    assert_fails(embed(&package, &one_sentence()), TL_ERROR_VALUE, "table.weight is not set");
    unsafe { check(tl_package_set_weights(package.0, &saved.0)) }.unwrap();
    assert_works(&package);
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn a_package_without_weights_uses_those_of_another() {
    let [owner, package] = ["embedder.pt2", "weightless.pt2"].map(|name| Package::load(&file(name)).unwrap());
    assert_fails(package.tensor(c"head.weight"), TL_ERROR_VALUE, "head.weight is not set");
    for name in [c"head.weight", c"table.weight"] {
        package.share(name, &owner.tensor(name).unwrap()).unwrap();
    }
    drop(owner);
    assert_works(&package.instance().unwrap());
}
