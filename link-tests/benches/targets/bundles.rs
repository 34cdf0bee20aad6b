//! Compares slim bundles of the pinned wheel with whole ones, by their sizes and their starts.

use crate::measure::{hold, row};
use link_tests::workspace::{Slot, cache};
use link_tests::{Result, process, provision, tools};
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

pub fn all() -> Result<()> {
    let (slot, cli) = (Slot::acquire()?, tools::cli("dev")?);
    for backends in ["cpu,cuda", "cpu"] {
        let mut build = slot.cargo("build")?;
        build.args(["--release", "-p", "direct"]).env("LIBTORCH", provision::wheel(provision::PINNED_WHEEL)?);
        process::stdout(build.env("TENSORLINK_BACKENDS", backends))?;

        let dir = tempfile::tempdir_in(cache()?)?;
        let bundle = |name: &str, options: &[&str]| -> Result<f64> {
            let mut command = Command::new(&cli);
            command.args(["bundle", "--json", "--out"]).arg(dir.path().join(name)).args(options);
            let report: Value =
                serde_json::from_str(&process::stdout(command.arg(slot.target_dir().join("release/direct")))?)?;
            Ok(report["bytes"].as_f64().ok_or("bundle gave no size")? / 1e6)
        };
        let (whole, slim) = (bundle("whole", &[])?, bundle("slim", &["--strip", "--without", "all"])?);
        if backends == "cpu" {
            println!(
                "| Slim bundle for the CPU | {slim:.0} MB | {whole:.0} MB (whole) | {:.3} | 400 MB |",
                slim / whole
            );
            hold("Slim bundle for the CPU, against 400 MB", slim / 400., 1.);
        } else {
            row("Slim bundle for CUDA", "MB", slim, ("whole", whole), 0.4);
        }

        // The two take turns, so that a busy period on the machine affects them equally.
        let mut quickest = [f64::MAX; 2];
        for _ in 0..30 {
            for (name, quickest) in ["slim", "whole"].iter().zip(&mut quickest) {
                *quickest = quickest.min(milliseconds(&dir.path().join(name).join("direct"))?);
            }
        }
        row("Its start", "ms", quickest[0], ("whole", quickest[1]), 1.);
    }
    Ok(())
}

fn milliseconds(program: &Path) -> Result<f64> {
    let start = Instant::now();
    process::stdout(Command::new(program).env_clear())?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}
