//! Crates that are built on tch, through `tensorlink-tch`, on a wheel that none of them was made for.

use crate::*;
use link_tests::python;
use link_tests::workspace::{cache, fixture, reset_dir};
use serde_json::Value;
use std::fs;
use std::sync::{Mutex, PoisonError};

/// Builds a package of `fixtures/tch-users`, and copies the file that has the name of `copy` there. Only `packages` on
/// Python's path leads to libtorch, as in an active environment.
fn build(name: &str, packages: &Path, settings: &[(&str, &str)], copy: &Path) {
    // Two tests build one package against different installs, so each build replaces the programs of the other.
    static BUILDING: Mutex<()> = Mutex::new(());
    let _turn = BUILDING.lock().unwrap_or_else(PoisonError::into_inner);
    let (target_dir, mut cargo) = (cache().unwrap().join("tch"), Slot::acquire().unwrap().cargo("build").unwrap());
    cargo.current_dir(fixture("tch-users").join(name)).env("CARGO_TARGET_DIR", &target_dir);
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "0").env("CARGO_INCREMENTAL", "0");
    process::stdout(cargo.env("PYTHONPATH", packages).envs(settings.iter().copied())).unwrap();
    let is_download = |dir: fs::DirEntry| dir.path().join("out/libtorch").exists();
    assert!(!fs::read_dir(target_dir.join("debug/build")).unwrap().flatten().any(is_download));
    let built = target_dir.join("debug").join(copy.file_name().unwrap());
    process::stdout(Command::new("cp").arg(built).arg(copy)).unwrap();
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn rust_bert_gives_the_embeddings_of_python_from_a_bundle() {
    // A fixed place, so that its shim stays cached.
    let dir = cache().unwrap().join("work/bert");
    reset_dir(&dir).unwrap();
    let [packages, program, bundle, model] = ["packages", "on-rust-bert", "bundle", "model"].map(|name| dir.join(name));
    process::stdout(Command::new("cp").arg("-al").arg(wheel().parent().unwrap()).arg(&packages)).unwrap();
    build("bert", &packages, &[], &program);
    assert_says(tensorlink(&["verify", text(&program), "--require=cuda"]), 0, &["cuda  registered"]);
    assert_says(tensorlink(&["bundle", text(&program), "--out", text(&bundle)]), 0, &[]);
    fs::remove_dir_all(packages).unwrap();
    assert_lacks_library(alone(&program), "libtorch");

    fs::create_dir(&model).unwrap();
    process::stdout(python::script("bert.py").unwrap().arg(&model)).unwrap();
    let expected: Value =
        serde_json::from_slice(&fs::read(python::embeddings().unwrap().join("expected.json")).unwrap()).unwrap();
    // The last text is longer than the model takes, and the two libraries cut it at different places.
    let texts = expected["texts"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).take(31);
    let said = process::stdout(alone(&bundle.join("on-rust-bert")).arg(&model).args(texts)).unwrap();
    let ours = serde_json::from_str::<Vec<Vec<f64>>>(&said).unwrap().concat();
    let python = serde_json::from_value::<Vec<Vec<f64>>>(expected["embeddings"].clone()).unwrap().concat();
    let difference = ours.iter().zip(python).map(|(ours, python)| (ours - python).abs()).fold(0., f64::max);
    println!("rust-bert differs from Python by at most {difference:e}");
    assert!(ours.len() == 31 * 384 && difference <= 1e-5);
    fs::remove_dir_all(dir).unwrap();
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn two_conversations_at_once_on_rust_berts_tch_give_the_text_of_python() {
    let prompts = ["The linker dropped the library because", "My favourite way to cook an egg is"];
    let (package, folder) =
        (python::architecture("gpt2").unwrap(), python::written_by("conversations.py", &prompts).unwrap());
    let dir = tempfile::tempdir().unwrap();
    let program = dir.path().join("converse");
    build("bert", wheel().parent().unwrap(), &[], &program);
    let said = process::stdout(alone(&program).arg(package.join("gpt2.pt2")).arg(&folder).args(prompts)).unwrap();
    println!("{said}");
    let ours: Vec<String> = said.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(ours, serde_json::from_slice::<Vec<String>>(&fs::read(folder.join("expected.json")).unwrap()).unwrap());
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn burn_trains_a_model() {
    let dir = tempfile::tempdir().unwrap();
    let program = dir.path().join("on-burn");
    build("burn", wheel().parent().unwrap(), &[], &program);
    let said = process::stdout(&mut alone(&program)).unwrap();
    let losses: Vec<f64> = said.lines().map(|line| line.parse().unwrap()).collect();
    println!("burn's loss falls from {} to {}", losses[0], losses[1]);
    assert!(losses[0] > 0.1 && losses[1] < 1e-3);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn pyo3_tch_passes_tensors_and_their_gradients() {
    let (dir, packages) = (tempfile::tempdir().unwrap(), wheel().parent().unwrap().to_owned());
    let library = dir.path().join("libtwice.so");
    build("pyo3", &packages, &[("TENSORLINK_RUNTIME_PATH", "system"), ("TENSORLINK_BACKENDS", "cpu")], &library);
    fs::rename(library, dir.path().join("twice.so")).unwrap();
    let mut python = python::script("extension.py").unwrap();
    python.args(["torch", "twice"]).env("PYTHONPATH", std::env::join_paths([&*packages, dir.path()]).unwrap());
    let facts = [
        ("result", "Tensor torch.float64 [2.0, 4.0] [2.0, 2.0]"),
        ("refusal", "argument 'tensor': expected a torch.Tensor, got <class 'list'>"),
        ("copies", &format!("{}/lib/libc10.so", text(&wheel()))),
    ];
    assert_facts(&mut python, &facts);
}
