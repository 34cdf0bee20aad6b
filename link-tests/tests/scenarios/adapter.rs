//! `tensorlink-tch` beside stock tch 0.27, on the one release of libtorch that both can use.

use crate::*;
use link_tests::axes::Linker;
use link_tests::tools::OnTch;
use std::collections::BTreeMap;

/// Builds a program on stock tch and on `tensorlink-tch`. The closure runs one of them, and returns what it printed.
fn both(name: &str, features: [&'static str; 2], dir: &Path) -> [impl Fn(&[&str]) -> String; 2] {
    features.map(|features| {
        let program = OnTch::new(features).unwrap().build(name, dir).unwrap();
        move |arguments: &[&str]| {
            // Only the stock program needs this variable.
            process::stdout(alone(&program).args(arguments).env("LD_LIBRARY_PATH", wheel().join("lib"))).unwrap()
        }
    })
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn every_linker_keeps_cuda_and_the_program_starts_alone() {
    Linker::LINUX.iter().for_each(|linker| tch::cured("line-last", "adapter", *linker));
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_program_loads_libtorch_at_run_time() {
    let dir = tempfile::tempdir().unwrap();
    let program = OnTch::new("loaded").unwrap().build("loaded", dir.path()).unwrap();
    assert_facts(
        alone(&program).env("LIBTORCH", wheel()),
        &[("refused", "true"), ("images", "false"), ("sum", "11 22 33"), ("cuda", "registered")],
    );
    let mut without = alone(&program);
    without.env("LIBTORCH", dir.path());
    assert_says(without, 1, &["fact refused=true", "LIBTORCH"]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn optimizers_compute_the_same_and_each_reads_the_files_of_the_other() {
    let dir = tempfile::tempdir().unwrap();
    let [stock, ours] = both("by-hand", ["", "adapter"], dir.path());
    let assert_same = |stock: String, ours: String| {
        stock.lines().zip(ours.lines()).for_each(|(stock, ours)| assert_eq!(ours, stock));
        assert!(stock.len() == ours.len() && stock.lines().count() > 8, "{stock}");
    };
    assert_same(stock(&["compute"]), ours(&["compute"]));
    let [write, read] = ["write", "read"].map(|step| [step, text(dir.path())]);
    stock(&write);
    let expected = stock(&read);
    assert_same(expected.clone(), ours(&read));
    ours(&write);
    assert_same(expected.clone(), stock(&read));
    assert_same(expected, ours(&read));
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn images_have_pillows_pixels_or_are_refused_if_cut_short() {
    let dir = tempfile::tempdir().unwrap();
    let [stock, ours] = both("by-hand", ["", "adapter"], dir.path());
    let images = link_tests::python::written_by("images.py", &[]).unwrap();
    let step = ["pixels", text(&images)];
    let count =
        std::fs::read_dir(&images).unwrap().flatten().filter(|file| text(&file.path()).ends_with(".npy")).count();
    assert!(count > 400);
    assert_eq!(ours(&step), format!("{count} images\n"));

    // This is the control: stock tch makes up the rest of a BMP file that is cut short.
    let faults = stock(&step);
    assert!(faults.contains("read in part: 67x21-RGB-plain.bmp"), "{faults}");
    for fault in ["refused", "differs", "read in part"] {
        println!("stock tch, {fault}: {} of {count}", faults.matches(fault).count());
    }
}

/// Stock torch-sys leaves out a scalar that has a default, and its next argument then takes that scalar's place.
const WRONG_IN_STOCK: [&str; 13] = [
    "atg__addmm_activation",
    "atg__addmm_activation_out",
    "atg__scaled_addmm",
    "atg__scaled_addmm_",
    "atg__scaled_addmm_out",
    "atg_cumulative_trapezoid",
    "atg_rrelu",
    "atg_rrelu_",
    "atg_rrelu_with_noise",
    "atg_rrelu_with_noise_",
    "atg_rrelu_with_noise_functional",
    "atg_rrelu_with_noise_out",
    "atg_trapezoid",
];

/// These reach another overload that does the same. For the first, libtorch itself alters the recorder's result.
const BY_ANOTHER_WAY: [&str; 5] =
    ["atg__resize_output_out", "atg_range_out", "atg_range_step", "atg_set_data", "atg_totype"];

/// Returns, for each function, what each round recorded, returned and failed with.
fn rounds(said: &str) -> BTreeMap<&str, Vec<[&str; 3]>> {
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    for line in said.lines() {
        let [name, record, result, error] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        functions.entry(name).or_default().push([record, result, error]);
    }
    functions
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn every_operator_function_passes_the_same_arguments_and_returns_the_same_results() {
    let dir = tempfile::tempdir().unwrap();
    let programs = both("mapping", ["mapping", "mapping,adapter"], dir.path());
    let said = programs.each_ref().map(|run| run(&[]));
    let [stock, ours] = said.each_ref().map(|said| rounds(said));
    assert!(stock.len() > 2600 && stock.keys().eq(ours.keys()));
    assert!(stock.values().flatten().all(|[record, _, error]| record.is_empty() || error.is_empty()));
    let (wrong, rest): (Vec<_>, Vec<_>) =
        stock.keys().copied().filter(|name| stock[name] != ours[name]).partition(|name| WRONG_IN_STOCK.contains(name));
    assert_eq!(wrong, WRONG_IN_STOCK);
    for name in rest.iter().filter(|name| !BY_ANOTHER_WAY.contains(name)) {
        // libtorch's C++ answers a few calls without the dispatcher.
        assert!(
            stock[name].iter().all(|[record, ..]| record.is_empty()),
            "{name}:\n{:#?}\n{:#?}",
            stock[name],
            ours[name]
        );
    }
    let [real_stock, real_ours] = programs.map(|run| run(&rest));
    let (real_stock, real_ours) = (rounds(&real_stock), rounds(&real_ours));
    for name in &rest {
        // The wording of errors may differ.
        let outcomes = |rounds: &[[&str; 3]]| {
            rounds.iter().map(|[_, result, error]| (result.to_string(), error.is_empty())).collect::<Vec<_>>()
        };
        assert_eq!(outcomes(&real_ours[name]), outcomes(&real_stock[name]), "{name}");
    }
    let (all, rest, wrong) = (stock.len(), rest.len(), wrong.len());
    println!(
        "of {all} functions, {} agree at the dispatcher and {rest} in their results; {wrong} are wrong in stock",
        all - rest - wrong
    );
}
