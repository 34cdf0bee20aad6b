//! The safe API of `tensorlink-tch`, through the tests of `fixtures/tch-api`.

use crate::*;
use link_tests::workspace::{cache, checkout, fixture, reset_dir};
use link_tests::{python, simulator};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;

/// Returns a cargo command in a copy of the fixture that has this release of tch.
fn cargo(subcommand: &str, release: &str) -> Command {
    let dir = cache().unwrap().join("tch/api").join(release);
    let manifest = fs::read_to_string(fixture("tch-api/Cargo.toml")).unwrap();
    let manifest = manifest.replace("0.27.0", release).replace("../../..", text(&checkout()));
    static ONE_COPY_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_COPY_AT_A_TIME.lock().unwrap();
    if fs::read_to_string(dir.join("Cargo.toml")).ok().as_ref() != Some(&manifest) {
        reset_dir(&dir).unwrap();
        ["src", "tests", "examples"]
            .iter()
            .for_each(|part| symlink(fixture("tch-api").join(part), dir.join(part)).unwrap());
        fs::write(dir.join("Cargo.toml"), manifest).unwrap();
    }
    let project = Project::new(&wheel()).set("CARGO_PROFILE_DEV_DEBUG", "0").set("CARGO_INCREMENTAL", "0");
    let mut cargo = project.set("CARGO_TARGET_DIR", cache().unwrap().join("tch")).cargo(subcommand);
    cargo.current_dir(dir).arg("--message-format=json");
    cargo
}

fn messages(cargo: &mut Command) -> Vec<Value> {
    let output = process::capture(cargo).unwrap();
    eprintln!("{}", process::tail(&output.stderr));
    output.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

/// Runs a build, and returns the program of this name that it made.
fn built(cargo: &mut Command, name: &str) -> PathBuf {
    let messages = messages(cargo);
    let found = messages
        .iter()
        .filter(|message| message["target"]["name"] == name)
        .find_map(|message| message["executable"].as_str());
    let errors = || messages.iter().filter_map(|message| message["message"]["rendered"].as_str()).collect::<String>();
    found.unwrap_or_else(|| panic!("{}", errors())).into()
}

/// Runs the tests, and returns their program.
fn assert_passes(release: &str) -> PathBuf {
    let program = built(cargo("test", release).args(["--no-run", "--test", "api"]), "api");
    let simulator = simulator::library(&provision::read(&wheel()).unwrap()).unwrap();
    let mut tests = alone(&program);
    tests.arg("--test-threads=1").env("LD_PRELOAD", simulator).env("TEST_FILES", python::files().unwrap());
    assert_says(tests, 0, &["20 passed; 0 failed"]);
    program
}

#[test]
fn it_works_and_its_misuses_do_not_compile() {
    let mut without_gpu = alone(&assert_passes("0.27.0"));
    without_gpu.args(["--ignored", "nothing_is_pinned_without_a_gpu"]);
    assert_says(without_gpu, 0, &["1 passed"]);

    let source = fs::read_to_string(fixture("tch-api/examples/misuses.rs")).unwrap();
    let marked = (1..)
        .zip(source.lines())
        .filter_map(|(number, line)| Some((number, line.split_once("; // ").or(line.split_once("} // "))?.1)));
    let messages = messages(cargo("build", "0.27.0").args(["--example", "misuses", "--features", "misuses"]));
    let errors = messages.iter().map(|message| &message["message"]).filter(|message| message["level"] == "error");
    let found = errors.map(|error| {
        let primary = error["spans"].as_array().unwrap().iter().find(|span| span["is_primary"] == true).unwrap();
        (primary["line_start"].as_u64().unwrap(), error["code"]["code"].as_str().unwrap_or("none"))
    });
    assert_eq!(found.collect::<BTreeSet<_>>(), marked.collect());
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn it_works_on_every_series() {
    for release in adapter_suites::OLDER.into_iter().chain(["0.28.0"]) {
        fs::remove_file(assert_passes(release)).unwrap();
        println!("the safe API passes on tch {release}");
    }
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn verify_names_a_function_that_libtorch_lacks_even_in_a_stripped_program() {
    let dir = tempfile::tempdir().unwrap();
    let stripped = |features: &str| {
        let (program, copy) =
            (built(cargo("build", "0.17.0").args(["--features", features]), "on-tch-api"), dir.path().join("app"));
        process::stdout(Command::new("strip").arg(program).arg("-o").arg(&copy)).unwrap();
        copy
    };
    assert_says(tensorlink(&["verify", text(&stripped("")), "--json"]), 0, &["\"findings\": []"]);
    let (program, error) = (stripped("cholesky"), "`cholesky` is unavailable with tch 0.17.0 on libtorch 2.15.0");
    assert_says(alone(&program), 0, &[error]);
    assert_says(tensorlink(&["verify", text(&program)]), 1, &[error]);
}
