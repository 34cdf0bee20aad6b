//! TensorFlow as a dependent crate meets it.

use crate::*;
use link_tests::python;
use link_tests::tensorflow::provision::{conda, pinned};
use std::fs;

/// No libtorch is there.
fn project() -> Project {
    Project::new("/nonexistent".as_ref())
}

#[test]
fn a_dependent_knows_at_build_time_which_functions_there_are() {
    let facts = [("version", "2.22.0+cpu"), ("alignment", "64"), ("pjrt", "false"), ("dlpack", "true")];
    assert_facts(&mut project().set("TENSORFLOW_DIR", pinned().unwrap()).build("tf-dependent"), &facts);
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn a_private_prefix_that_pkg_config_names_links_and_starts() {
    let (dir, lib_dir) = (tempfile::tempdir().unwrap(), conda().unwrap().join("lib"));
    let package = format!("Name: tensorflow\nDescription:\nVersion: 2\nLibs: -L{lib_dir:?} -ltensorflow\n");
    fs::write(dir.path().join("tensorflow.pc"), package).unwrap();
    let project = project().set("PKG_CONFIG_PATH", dir.path());
    assert_facts(
        &mut project.build("tf-app"),
        &[("path", text(&lib_dir.join("libtensorflow.so.2"))), ("sum", "[11.0, 22.0]")],
    );

    let refusal = project.set("TENSORLINK_REQUIRE", "cuda").try_build(&["-p", "tf-app"]).unwrap_err();
    assert!(refusal.contains("CUDA is required, but this TensorFlow is a CPU-only build"), "{refusal}");
}

#[test]
#[ignore = "needs an install that only ci/full has"]
fn a_pair_that_would_crash_at_its_start_is_refused() {
    let project = Project::new(&wheel()).set("TENSORFLOW_DIR", conda().unwrap());
    let refusal = project.try_build(&["-p", "tf-app", "--features", "torch"]).unwrap_err();
    assert!(refusal.contains("would crash in one program") && refusal.contains("libabsl_log_flags"), "{refusal}");
}

#[test]
fn a_keras_model_matches_python_and_wrong_names_are_errors() {
    let dir = python::saved_model().unwrap();
    let (project, output) =
        (project().set("TENSORFLOW_DIR", pinned().unwrap()), tempfile::NamedTempFile::new().unwrap());
    let program = Path::new(project.build("tf-dependent").get_program()).with_file_name("run_saved_model");
    let run = |model: &str, rest: &[&str]| {
        process::capture(alone(&program).current_dir(&dir).arg(model).arg(output.path()).args(rest)).unwrap()
    };
    for inputs in [["image=image.npy", "extra=extra.npy"], ["extra.npy", "image.npy"]] {
        let outcome = run("model", &inputs);
        assert!(outcome.status.success(), "{outcome:?}");
        let difference = python::difference(output.path(), &dir.join("expected.npy")).unwrap();
        println!("the Keras model differs by at most {difference:e}");
        assert!(difference <= 1e-5);
    }
    let wrong: [(&str, &[&str], &str); 7] = [
        ("nowhere", &["extra.npy", "image.npy"], "nowhere"),
        ("model", &["--tag", "train", "extra.npy", "image.npy"], "train"),
        ("model", &["--signature", "other", "extra.npy", "image.npy"], "serving_default"),
        ("model", &["picture=image.npy", "extra=extra.npy"], "no input \"picture\""),
        ("model", &["extra.npy"], "got 1 files"),
        ("model", &["extra.npy", "complete"], "cannot read \"complete\""),
        ("model", &["image.npy", "extra.npy"], "4-dimensional"),
    ];
    for (model, rest, part) in wrong {
        let outcome = run(model, rest);
        let message = String::from_utf8_lossy(&outcome.stderr);
        let error = message.split_once("error: ").unwrap_or_default().1;
        assert!(outcome.status.code() == Some(1) && error.contains(part), "{message}");
    }
}
