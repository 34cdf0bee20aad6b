//! Compares slim bundles of the pinned wheel with whole ones, by their sizes and their starts.

use crate::measure::{hold, row};
use link_tests::workspace::{Slot, cache};
use link_tests::{Result, process, provision, tools};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

/// Of two programs that start equally fast, one is the slower in more than 42 of 60 pairs in under one run of 1,000.
const PAIRS: usize = 60;
const MOST_SLOWER: f64 = 42.;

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

        compare_starts(&["slim", "whole"].map(|name| dir.path().join(name).join("direct")))?;
    }
    Ok(())
}

/// Fails if the first program's start takes more instructions than the second's, or more time than chance explains.
fn compare_starts([slim, whole]: &[PathBuf; 2]) -> Result<()> {
    row("Its start", "million instructions", instructions(slim)? / 1e6, ("whole", instructions(whole)? / 1e6), 1.);

    // The two take turns, and each goes first in half of the pairs, so that a busy period affects them equally.
    let mut pairs = Vec::new();
    for _ in 0..PAIRS / 2 {
        let [slim_first, whole_second, whole_first, slim_second] =
            [slim, whole, whole, slim].map(|one| milliseconds(one));
        pairs.extend([(slim_first?, whole_second?), (slim_second?, whole_first?)]);
    }
    let slim = pairs.iter().map(|(slim, _)| *slim).fold(f64::MAX, f64::min);
    let whole = pairs.iter().map(|(_, whole)| *whole).fold(f64::MAX, f64::min);
    println!("| Its start, by time | {slim:.0} ms | {whole:.0} ms (whole) | {:.3} | |", slim / whole);
    let slower = pairs.iter().filter(|(slim, whole)| slim > whole).count() as f64;
    println!("| The pairs of starts in which it was the slower | {slower} | of {PAIRS} | | {MOST_SLOWER} |");
    hold("The pairs in which the slim bundle starts slower", slower, MOST_SLOWER);
    Ok(())
}

/// Counts the instructions of a whole run, with those of the dynamic loader.
fn instructions(program: &Path) -> Result<f64> {
    let out = tempfile::NamedTempFile::new()?;
    let mut valgrind = Command::new(which::which("valgrind")?);
    valgrind.args(["--tool=cachegrind", "--cache-sim=no", &format!("--cachegrind-out-file={}", out.path().display())]);
    process::stdout(valgrind.arg(program).env_clear())?;
    let counts = std::fs::read_to_string(out.path())?;
    let total = counts.lines().find_map(|line| line.strip_prefix("summary: ")).ok_or("cachegrind gave no total")?;
    Ok(total.trim().parse()?)
}

fn milliseconds(program: &Path) -> Result<f64> {
    let start = Instant::now();
    process::stdout(Command::new(program).env_clear())?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}
