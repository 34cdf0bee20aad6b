//! Programs, plug-ins and wheels on libtorch's stable ABI, on other releases than they were built against.

use crate::*;
use link_tests::python;
use link_tests::workspace::{cache, checkout, fixture};
use std::fs;

/// Builds on the pinned wheel with no C++ compiler, for whichever libtorch the loader finds.
fn portable() -> Project {
    let project = Project::new(&wheel()).set("CXX", "false");
    project.set("TENSORLINK_RUNTIME_PATH", "system").set("TENSORLINK_BACKENDS", "cpu")
}

fn on(lib_dir: &Path, mut command: Command) -> Command {
    command.env("LD_LIBRARY_PATH", lib_dir);
    command
}

fn verify(program: &Path, lib_dir: &Path) -> Command {
    tensorlink(&["verify", text(program), "--library-path", text(lib_dir)])
}

/// Checks that the program and the plug-in of `stable-app` refuse a libtorch with this message, and `verify` with that one.
fn assert_refused(project: &Project, lib_dir: &Path, at_start: &str, by_verify: &str) {
    let program = PathBuf::from(project.build("stable-app").get_program());
    assert_says(on(lib_dir, alone(&program)), 127, &[at_start, "libtorch_cpu.so", "give it a newer libtorch"]);
    assert_says(verify(&program, lib_dir), 1, &[by_verify]);

    let dir = tempfile::tempdir().unwrap();
    fs::copy(program.with_file_name("libstable_plugin.so"), dir.path().join("libcdylib.so")).unwrap();
    let host = dir.path().join("host");
    process::stdout(Command::new("cc").arg(fixture("c/dlopen_host.c")).arg("-o").arg(&host)).unwrap();
    assert_says(on(lib_dir, alone(&host)), 0, &[&format!("no square: {at_start}")]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn an_older_libtorch_than_the_one_named_is_refused_and_any_other_runs() {
    let (lib_dir, project) = (conda().join("lib"), portable());
    let program = PathBuf::from(project.build("stable-app").get_program());
    assert_facts(&mut on(&lib_dir, alone(&program)), &[("square", "49")]);
    assert_says(verify(&program, &lib_dir), 0, &["libtorch 2.13.0"]);

    let part = "needs libtorch 2.14 or later, but loads 2.13.0";
    let project = project.set("TENSORLINK_OLDEST_TORCH", "2.14");
    assert_refused(&project, &lib_dir, &format!("this program {part}"), part);
    let text = project.set("LIBTORCH", conda()).try_build(&["-p", "stable-app"]).unwrap_err();
    assert!(text.contains("needs libtorch 2.14 or later") && text.contains("TENSORLINK_OLDEST_TORCH"), "{text}");
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_libtorch_that_lacks_the_programs_functions_is_refused_by_name() {
    let lib_dir = provision::wheel("2.9.1").unwrap().join("torch/lib");
    let part = "needs libtorch 2.10 or later, but loads 2.9.1";
    assert_refused(&portable(), &lib_dir, &format!("this program {part}"), part);

    // The control imports the functions, so the loader can name only a symbol.
    let control = Project::new(&wheel()).build("control-stable");
    assert_says(on(&lib_dir, control), 127, &["undefined symbol: torch_call_dispatcher"]);
}

fn user(features: &str, main: &str) -> Package {
    let manifest =
        format!("tensorlink-sys = {{ path = {:?}, default-features = false, features = {features} }}", checkout());
    let mut package = Package::new(&manifest, &[("src/main.rs".into(), main.into())]);
    package.project = package.project.set("CXX", "false");
    package
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn a_function_that_is_newer_than_the_oldest_release_does_not_compile() {
    let main = "fn main() { println!(\"fact tag={}\", unsafe { tensorlink_sys::stable::torch_tag_core() } >= 0) }";
    let mut package = user(r#"["stable"]"#, main);
    let mut check = package.project.cargo("check");
    check.current_dir(&package.dir).env("TENSORLINK_OLDEST_TORCH", "2.11");
    assert_says(check, 101, &["cannot find function `torch_tag_core`", "Set TENSORLINK_OLDEST_TORCH=2.12"]);

    package.project = package.project.set("TENSORLINK_OLDEST_TORCH", "2.12");
    assert_facts(&mut alone(&package.build().join("user")), &[("tag", "true")]);
    let mut doctor = tensorlink(&["doctor"]);
    doctor.current_dir(&package.dir).env("CXX", "false").env("LIBTORCH", wheel());
    assert_says(doctor, 0, &["none is needed for libtorch's stable ABI"]);
}

const REPORT_LOAD: &str = r#"
use tensorlink_sys::runtime::{Loader, Wish};
fn main() {
    let loader = std::env::args().skip(1).fold(Loader::new(Wish::Cpu), Loader::folder);
    let library = loader.torch().unwrap();
    println!("fact library={} {:?}", library.version, library.backends);
    println!("fact passed={:?}", library.passed_over);
    println!("fact minor={}", unsafe { tensorlink_sys::stable::aoti_torch_abi_version() }.to_be_bytes()[1]);
}"#;

#[test]
#[ignore = "slow: ci/full runs it"]
fn the_loader_needs_no_install_at_the_build_and_passes_over_an_older_release() {
    let mut package = user(r#"["stable-api", "runtime-load"]"#, REPORT_LOAD);
    package.project = package.project.set("LIBTORCH", "/absent").set("TENSORLINK_OLDEST_TORCH", "2.14");
    let mut program = alone(&package.build().join("user"));
    program.args([conda(), wheel()]);
    assert_facts(&mut program, &[("library", r#"2.15.0 ["cpu"]"#), ("minor", "15")]);
    assert_says(program, 0, &["it is 2.13.0, and this program needs 2.14 or later"]);
    drop(package);

    let linked = user(r#"["stable", "runtime-load"]"#, REPORT_LOAD);
    assert_facts(&mut alone(&linked.build().join("user")), &[("library", r#"2.15.0 ["cpu", "cuda"]"#)]);
}

#[test]
#[ignore = "copies gigabytes: ci/full runs it"]
fn a_bundle_has_cuda_and_opens_what_libtorch_would_miss() {
    let (project, dir) = (Project::new(&wheel()).set("CXX", "false"), tempfile::tempdir_in(cache().unwrap()).unwrap());
    let program = PathBuf::from(project.build("stable-app").get_program());
    process::stdout(&mut tensorlink(&["bundle", text(&program), "--without=all", "--out", text(dir.path())])).unwrap();
    let bundled = dir.path().join("stable-app");
    assert_facts(&mut alone(&bundled), &[("square", "49")]);
    assert_says(tensorlink(&["verify", text(&bundled), "--require=cuda", "--run", "--json"]), 0, &["\"findings\": []"]);

    let record =
        tensorlink_build::torch::Record::of(&tensorlink_inspect::SharedObject::open(&program).unwrap()).unwrap();
    let early = record.opens.first().expect("the wheel has a library to open early").file_name().unwrap();
    for program in [program, bundled] {
        let mut traced = alone(&program);
        traced.env("LD_DEBUG", "files");
        assert_says(traced, 0, &[&format!("{} [0];  generating link map", early.display())]);
    }
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn one_wheel_serves_three_releases_in_every_order_of_import() {
    let (project, dir) = (Project::new(&wheel()), tempfile::tempdir_in(cache().unwrap()).unwrap());
    let mut maturin = python::maturin(&project.cargo("build")).unwrap();
    maturin.args(["build", "--out"]).arg(dir.path()).current_dir(checkout().join("examples/stable-operator"));
    process::stdout(maturin.env("CXX", "false")).unwrap();
    let built = fs::read_dir(&dir).unwrap().next().unwrap().unwrap().path();
    assert!(text(&built).contains("-abi3-"), "{built:?}");

    for release in ["2.10.0", "2.13.0", "2.16.0"] {
        let packages = dir.path().join(release);
        link_entries(&provision::wheel(release).unwrap(), &packages).unwrap();
        process::stdout(provision::pip(&packages).arg("--no-deps").arg(&built)).unwrap();
        let facts = [
            ("release", release),
            ("opcheck", "4 SUCCESS"),
            ("panic", "softclip panicked: the limit must be positive, and is -1"),
            ("refusal", "softclip takes a tensor of float32"),
            ("copies", "1"),
        ];
        for order in [&["torch", "softclip"][..], &["softclip", "torch"], &["native", "softclip"]] {
            let mut script = python::script("softclip_check.py").unwrap();
            script.env("PYTHONPATH", std::env::join_paths([&packages, &python::packages().unwrap()]).unwrap());
            assert_facts(script.args(order), &facts);
        }
    }
}
