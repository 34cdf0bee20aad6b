//! On a machine with no library, an editor's commands work, and a build says what is missing.

use crate::*;
use link_tests::axes::Linker;
use link_tests::workspace::{checkout, fixture};
use std::fs;

#[test]
#[ignore = "slow: ci/full runs it"]
fn without_a_library_only_a_build_fails_and_it_finds_one_that_is_installed_later() {
    let dir = tempfile::tempdir().unwrap();
    let (app, root) = (dir.path().join("app"), dir.path().join("a \"root\" {0}"));
    fs::create_dir_all(app.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = \"app\"\nedition = \"2024\"\n[features]\ndefault = [\"tensorlink-sys/torch\"]\n\
         [dependencies]\ntensorlink-sys = {{ path = {:?}, default-features = false }}\n",
        checkout()
    );
    fs::write(app.join("Cargo.toml"), manifest).unwrap();
    fs::copy(checkout().join("link-tests/Cargo.lock"), app.join("Cargo.lock")).unwrap();
    fs::write(app.join("src/main.rs"), "mod observe;\nfn main() { observe::observe() }").unwrap();
    fs::copy(fixture("common/observe.rs"), app.join("src/observe.rs")).unwrap();
    let hidden =
        ["PYTHONHOME", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "TENSORLINK_FETCH_DIR"];
    let project = Project::new("".as_ref()).set("TENSORLINK_SYSROOT", &root);
    let project = hidden.iter().fold(project, |project, name| project.set(name, "/absent"));
    let cargo = |subcommand: &str, args: &[&str]| {
        let mut cargo = project.cargo(subcommand);
        cargo.current_dir(&app).arg("--release").args(args);
        cargo
    };

    let unbuilt = "libtorch was not found, so this crate can be checked but not built";
    let both = "--features=tensorlink-sys/tensorflow";
    let loaded = ["--no-default-features", "--features=tensorlink-sys/torch-api,tensorlink-sys/runtime-load"];
    assert_says(cargo("check", &[both]), 0, &[unbuilt, "TensorFlow was not found"]);
    assert_says(cargo("check", &loaded), 0, &[unbuilt]);
    assert_says(cargo("clippy", &["--", "-Dwarnings"]), 0, &[unbuilt]);
    assert_says(cargo("doc", &["--no-deps"]), 0, &[unbuilt]);

    for (&linker, (opt, lto)) in Linker::LINUX.iter().zip([("0", "off"), ("3", "false"), ("3", "thin"), ("z", "fat")]) {
        let mut build = cargo("rustc", &["--"]);
        build.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", opt).env("CARGO_PROFILE_RELEASE_LTO", lto);
        let output = process::capture(build.args(hosts::link_args(linker))).unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        let message = said.split_once("error: libtorch was not found").unwrap_or_else(|| panic!("{said}")).1;
        assert!(!output.status.success() && message.lines().count() <= 24 && !said.contains("--crate-name"), "{said}");
        assert!(message.contains("a 'root' {0}/usr") && message.contains("pip install torch"), "{said}");
    }
    for (name, value) in [("LIBTORCH", "/absent"), ("TENSORLINK_RUNTIME_PATH", "nearby"), ("LIBTORCH_CXX11_ABI", "2")] {
        let mut check = cargo("check", &[]);
        check.env(name, value);
        assert_says(check, 101, &[&format!("error: {name}")]);
    }

    // The last build script found nothing, and from here on no variable changes.
    assert_says(cargo("check", &[]), 0, &[unbuilt]);
    fs::create_dir_all(root.join("opt")).unwrap();
    symlink(wheel(), root.join("opt/libtorch")).unwrap();
    symlink(wheel().with_file_name("nvidia"), root.join("opt/nvidia")).unwrap();
    process::stdout(&mut cargo("build", &[])).unwrap();
    assert_facts(&mut alone(&project.slot.target_dir().join("release/app")), &HAS_CUDA);
}
