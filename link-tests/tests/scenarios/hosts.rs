//! The `tensorflow` crate, a Python extension module, and another `-sys` crate.

use crate::*;
use cargo_tensorlink::matrix::Toolchain;
use link_tests::axes::Linker;
use link_tests::workspace::{cache, checkout, fixture, reset_dir};
use link_tests::{python, tensorflow};
use std::fs;

pub fn link_args(linker: Linker) -> Vec<String> {
    Toolchain::find().unwrap().linker_args(linker).iter().map(|argument| format!("-Clink-arg={argument}")).collect()
}

#[test]
#[ignore = "ci/full runs it"]
fn the_tensorflow_crate_runs_on_the_wheel_and_downloads_nothing() {
    let (dir, wheel) = (tempfile::tempdir().unwrap(), tensorflow::provision::pinned().unwrap());
    let mut doctor = tensorlink(&["doctor", "tensorflow", "--write-pc", text(dir.path())]);
    doctor.env("TENSORFLOW_DIR", wheel);
    assert_says(doctor, 0, &[]);

    let (target_dir, downloads) = (dir.path().join("target"), dir.path().join("downloads"));
    let project = Project::new("".as_ref())
        .set("PKG_CONFIG_PATH", dir.path())
        .set("CARGO_TARGET_DIR", &target_dir)
        .set("TF_RUST_DOWNLOAD_DIR", &downloads);
    let build = |features: &str, linker| {
        let mut cargo = project.cargo("rustc");
        cargo
            .args(["--locked", "--features", features, "--"])
            .args(link_args(linker))
            .current_dir(fixture("tensorflow-crate"));
        cargo
    };
    for &linker in Linker::LINUX {
        assert_says(build("cure", linker), 0, &[]);
        assert_facts(
            &mut alone(&target_dir.join("debug/on-tensorflow")),
            &[("sum", "[11.0, 22.0]"), ("version", "2.22.0")],
        );
    }
    assert_says(build("", Linker::RustLld), 101, &["undefined symbol: TF_"]);
    assert!(!downloads.exists());
}

#[test]
fn a_python_extension_works_in_another_environment_and_in_both_orders() {
    let dir = cache().unwrap().join("work/extension");
    reset_dir(&dir).unwrap();
    let (example, packages) = (checkout().join("examples/python-extension"), dir.join("site-packages"));
    let project = Project::new(&wheel());
    let mut maturin = python::maturin(&project.cargo("build")).unwrap();
    process::stdout(maturin.args(["build", "--out"]).arg(&dir).current_dir(&example)).unwrap();
    let built = fs::read_dir(&dir).unwrap().next().unwrap().unwrap();
    assert!(built.metadata().unwrap().len() < 20 << 20, "the wheel has a libtorch in it");

    // The loader knows a hard link for the same file, so the core is a true copy.
    process::stdout(Command::new("cp").arg("-al").arg(wheel().parent().unwrap()).arg(&packages)).unwrap();
    let core = packages.join("torch/lib/libc10.so");
    fs::remove_file(&core).unwrap();
    fs::copy(wheel().join("lib/libc10.so"), &core).unwrap();
    process::stdout(provision::pip(&packages).arg("--no-deps").arg(built.path())).unwrap();
    let run = |order: [&str; 2]| {
        let mut python = python::script("extension.py").unwrap();
        python.args(order).env("PYTHONPATH", &packages).env("LD_LIBRARY_PATH", conda().join("lib"));
        Observation::of(&mut python)
    };
    let result = "Tensor torch.float64 [2.0, 4.0] [2.0, 2.0]";
    let facts = [
        ("result", result),
        ("refusal", "expected a torch.Tensor, not list"),
        ("cuda", "True"),
        ("copies", text(&core)),
    ];
    for order in [["torch", "twice"], ["twice", "torch"]] {
        run(order).and_then(|seen| seen.expect(&facts)).unwrap_or_else(|error| panic!("{order:?}: {error}"));
    }

    // The control: pinned to the environment of the build, as the helper does not let it be.
    let mut pin = Command::new("patchelf");
    pin.args(["--replace-needed", "libc10.so", text(&wheel().join("lib/libc10.so"))]);
    process::stdout(pin.arg(packages.join("twice/twice.abi3.so"))).unwrap();
    // The process then has a second libc10, which Python never set up, and that aborts it.
    let failure = run(["torch", "twice"]).err().expect("the pinned module worked").to_string();
    assert!(failure.contains("SIGABRT") && failure.contains("Cannot access Python interpreter"), "{failure}");
    let mut pinned = project.cargo("build");
    pinned.current_dir(&example).env("TENSORLINK_RUNTIME_PATH", "absolute");
    assert_says(pinned, 101, &["a Python extension must not be pinned", "set TENSORLINK_RUNTIME_PATH=system"]);
    fs::remove_dir_all(dir).unwrap();
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn another_sys_crate_keeps_its_own_registrars_shared_and_static() {
    let (dir, example) = (tempfile::tempdir().unwrap(), checkout().join("examples/own-library"));
    for file in ["Makefile", "codecs.hpp", "codecs.cpp", "rot13.cpp"] {
        fs::copy(example.join("codecs").join(file), dir.path().join(file)).unwrap();
    }
    process::stdout(Command::new("make").current_dir(dir.path())).unwrap();
    let project = Project::new("".as_ref()).set("CODECS_DIR", dir.path());
    for (is_static, kind) in [("0", "dylib"), ("1", "static")] {
        for &linker in Linker::LINUX {
            let mut cargo = project.cargo("rustc");
            cargo
                .args(["--release", "--bin=codecs-sys", "--"])
                .args(link_args(linker))
                .current_dir(&example)
                .env("CODECS_STATIC", is_static);
            process::stdout(&mut cargo).unwrap();
            assert_eq!(
                process::stdout(&mut alone(&project.slot.target_dir().join("release/codecs-sys"))).unwrap(),
                "uryyb\n"
            );
        }
        // The control has the same two sources, linked the usual way.
        fs::write(dir.path().join("codecs-anchors.rs"), "").unwrap();
        let rustc = |file: &str, args: &[&str]| {
            process::stdout(
                Command::new("rustc")
                    .arg(example.join(file))
                    .args(["--edition=2024", "-L."])
                    .args(args)
                    .env("OUT_DIR", dir.path())
                    .current_dir(dir.path()),
            )
            .unwrap()
        };
        rustc(
            "src/lib.rs",
            &[
                "--crate-type=rlib",
                "--crate-name=codecs_sys",
                &format!("-l{kind}=rot13"),
                &format!("-l{kind}=codecs"),
                "-lstdc++",
            ],
        );
        rustc("src/main.rs", &["--extern=codecs_sys"]);
        assert_eq!(
            process::stdout(alone(&dir.path().join("main")).env("LD_LIBRARY_PATH", dir.path())).unwrap(),
            "no such codec\n"
        );
    }

    // The example's link takes a run-time path of its own, and ignores those of other links.
    let mut build = project.cargo("build");
    process::stdout(
        build.current_dir(&example).arg("--release").env("TENSORLINK_RUNTIME_PATH", "torch:absolute, codecs:system"),
    )
    .unwrap();
    let program = project.slot.target_dir().join("release/codecs-sys");
    assert_lacks_library(alone(&program), "libcodecs.so");
    assert_eq!(process::stdout(alone(&program).env("LD_LIBRARY_PATH", dir.path())).unwrap(), "uryyb\n");
    for (subcommand, code) in [("check", 0), ("build", 101)] {
        let mut cargo = project.cargo(subcommand);
        cargo.current_dir(&example).arg("--release").env_remove("CODECS_DIR");
        assert_says(cargo, code, &["libcodecs was not found"]);
    }
}
