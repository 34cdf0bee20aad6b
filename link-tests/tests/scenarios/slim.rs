//! Slim bundles of the real wheel. The calls for a GPU run on the simulated CUDA runtime, which is a STAND-IN.

use crate::*;
use link_tests::simulator;
use link_tests::workspace::cache;
use serde_json::{Value, json};
use std::fs;

fn bundle(programs: &[PathBuf], out: &Path, options: &[&str]) -> Value {
    let mut command = tensorlink(&["bundle", "--json", "--out", text(out)]);
    serde_json::from_str(&process::stdout(command.args(programs).args(options)).unwrap()).unwrap()
}

#[test]
#[ignore = "copies gigabytes: ci/full runs it"]
fn each_missing_part_is_an_error_that_names_it_and_nvidias_files_are_unchanged() {
    let (project, dir) = (Project::new(&wheel()), tempfile::tempdir_in(cache().unwrap()).unwrap());
    project.try_build(&["-p", "gpu-check"]).unwrap_or_else(|text| panic!("{text}"));
    let programs = ["gpu-check", "replay_graph"].map(|name| project.slot.target_dir().join("release").join(name));
    let report = bundle(&programs, dir.path(), &["--strip", "--without", "all"]);
    println!("the bundle has {} bytes", report["bytes"]);
    assert_eq!(report["findings"].as_array().unwrap().iter().filter(|one| one["code"] != "no-licence").count(), 0);

    let simulator = simulator::library(&provision::read(&wheel()).unwrap()).unwrap();
    let simulated = |name: &str| {
        let mut command = alone(&dir.path().join(name));
        command.env("LD_PRELOAD", &simulator).env("LD_LIBRARY_PATH", simulator.with_file_name(""));
        command
    };
    assert_says(simulated("gpu-check"), 0, &["0 failed and 2 were skipped"]);
    assert_says(simulated("replay_graph"), 0, &["step 3 on cuda:1: cached [3.0, 3.0, 3.0, 3.0]"]);
    let verify = tensorlink(&["verify", text(&dir.path().join("gpu-check")), "--require=cuda", "--run", "--json"]);
    assert_says(verify, 0, &["\"findings\": []", "\"cudnn\",\n"]);
    for name in ["libcublas.so.13", "libcudart.so.13", "libnvrtc.so.13"] {
        let original = wheel().with_file_name("nvidia/cu13/lib").join(name);
        assert!(fs::read(dir.path().join("lib").join(name)).unwrap() == fs::read(original).unwrap(), "{name}");
    }

    // The same folder is updated. The program starts the profiler and opens NCCL, but imports only the first.
    fs::write(dir.path().join("ops.txt"), "aten::fft_rfft\naten::add.Tensor\n").unwrap();
    let report = bundle(&programs, dir.path(), &["--keep-for", text(&dir.path().join("ops.txt"))]);
    assert_eq!(report["without"], json!(["cudnn", "distributed", "linalg", "sparse"]));
    assert!(
        ["libcufft.so.12", "libnvJitLink.so.13"].iter().all(|name| dir
            .path()
            .join("lib")
            .join(name)
            .metadata()
            .unwrap()
            .len()
            > 100 << 20)
    );
}
