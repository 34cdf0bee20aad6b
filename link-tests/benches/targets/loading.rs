//! Compares the time of the run-time search with the time of the `dlopen` that follows it.

use crate::measure::row;
use link_tests::judge::Observation;
use link_tests::workspace::Slot;
use link_tests::{Result, process, provision, tensorflow};
use std::path::Path;
use std::process::Command;

pub fn all() -> Result<()> {
    let (slot, wheel) = (Slot::acquire()?, provision::wheel(provision::PINNED_WHEEL)?);
    process::stdout(slot.cargo("build")?.args(["--release", "-p", "loads"]).env("LIBTORCH", &wheel))?;
    let quickest = |step: &str, fact: &str, variable: &str, value: &Path| -> Result<f64> {
        let mut program = Command::new(slot.target_dir().join("release/loads"));
        program.arg(step).env_clear().env("PATH", "/usr/bin").env(variable, value);
        let mut run = || -> Result<f64> {
            Ok(Observation::of(&mut program)?.facts().get(fact).ok_or("it loaded nothing")?.parse()?)
        };
        (0..9).try_fold(f64::MAX, |best, _| Ok(best.min(run()? * 1000.)))
    };
    let (tensorflow, store) = (tensorflow::provision::pinned()?, link_tests::workspace::cache()?.join("fetched"));
    for (step, variable, dir, file) in [
        ("torch:cuda", "LIBTORCH", &wheel, "torch/lib/libtorch_cuda.so"),
        ("torch:cpu", "LIBTORCH", &wheel, "torch/lib/libtorch_cpu.so"),
        ("torch:cpu", "PYTHONPATH", &wheel, "torch/lib/libtorch_cpu.so"),
        ("torch:cpu", "TENSORLINK_FETCH_DIR", &store, "v1/torch-2.15.0+cu132-pip/torch/lib/libtorch_cpu.so"),
        ("tensorflow:cpu", "TENSORFLOW_DIR", &tensorflow, "tensorflow/libtensorflow_cc.so.2"),
    ] {
        let plain = quickest(&format!("dlopen:{}", dir.join(file).display()), "seconds.0", variable, dir)?;
        row(
            &format!("Search for `{step}`, found by `{variable}`"),
            "ms",
            quickest(step, "search", variable, dir)?,
            ("`dlopen`", plain),
            0.1,
        );
    }
    Ok(())
}
