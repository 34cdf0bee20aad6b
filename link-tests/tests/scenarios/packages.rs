//! What an AOTInductor package does to a whole process.

use crate::*;
use link_tests::{python, tools};
use std::fs;
use std::os::unix::process::ExitStatusExt;

const SIGILL: i32 = 4;
const SIGABRT: i32 = 6;

fn package() -> PathBuf {
    python::files().unwrap().join("embedder.pt2")
}

fn facts(mut program: Command, package: &Path) -> Command {
    program.arg("facts").arg(package);
    program
}

fn without_cuda() -> Project {
    Project::new(&wheel()).set("TENSORLINK_BACKENDS", "cpu")
}

/// A plain C++ program with libtorch's own loader, which makes one request with this token.
fn control(dir: &Path, token: &str) -> Command {
    let install = provision::read(&wheel()).unwrap();
    let mut command = alone(&tools::in_plain_cxx("package", &install, dir).unwrap());
    command.arg(package()).arg(token).env("LD_LIBRARY_PATH", &install.lib_dir);
    command
}

#[test]
fn a_package_brings_in_no_cuda_and_keeps_to_the_number_of_threads() {
    let project = without_cuda();
    for (threads, helpers) in [("1", "false"), ("2", "true")] {
        let expected = [("floats", "192"), ("refused", "true"), ("cuda", "false"), ("helpers", helpers)];
        assert_facts(facts(project.build("serves"), &package()).arg(threads), &expected);
    }
    let mut missing = facts(project.build("serves"), &package());
    missing.env("TMPDIR", "/no/such/folder");
    assert_says(missing, 1, &["cannot be unpacked in \"/no/such/folder\": No such file", "TMPDIR"]);
}

#[test]
#[ignore = "slow: ci/full runs it"]
fn in_plain_cxx_the_package_loads_cuda_and_a_bad_token_ends_the_process() {
    let dir = tempfile::tempdir().unwrap();
    let mut command = control(dir.path(), "100000");
    let output = process::capture(command.env("LD_DEBUG", "files")).unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.signal(), Some(SIGABRT));
    assert!(said.contains("index out of bounds") && said.contains("file=libtorch_cuda.so"));
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "slow: ci/full runs it"]
fn a_package_for_a_newer_processor_is_refused() {
    let (older, lacking) =
        if is_x86_feature_detected!("avx512f") { ("Haswell", "AVX512") } else { ("Nehalem", "AVX2") };
    let (project, dir) = (without_cuda(), tempfile::tempdir().unwrap());
    let emulated = |package: &Path| {
        let mut qemu = Command::new("qemu-x86_64");
        qemu.args(["-cpu", older]).arg(project.build("serves").get_program());
        facts(qemu, package)
    };
    assert_says(emulated(&package()), 1, &[&format!("it needs the instructions {lacking}"), "this processor has"]);

    // Neither the control's metadata nor its source names the instructions.
    let (from, to) = (package().with_file_name("unzipped/embedder"), dir.path());
    let [from, to] = [&from, to].map(|root| root.join("data/aotinductor/model"));
    link_entries(&from, &to).unwrap();
    let replace = |ending: &str, change: &dyn Fn(String) -> String| {
        for path in tensorlink_locate::files::entries(&to).iter().filter(|path| text(path).ends_with(ending)) {
            let changed = change(fs::read_to_string(path).unwrap());
            fs::remove_file(path).unwrap();
            fs::write(path, changed).unwrap();
        }
    };
    replace(".json", &|_| r#"{"AOTI_DEVICE_KEY": "cpu"}"#.into());
    assert_says(emulated(dir.path()), 1, &[&format!("it needs the instructions {lacking}")]);
    replace(".cpp", &|source| source.replace("// Compile cmd", "//"));
    assert_eq!(process::capture(&mut emulated(dir.path())).unwrap().status.signal(), Some(SIGILL));
}
