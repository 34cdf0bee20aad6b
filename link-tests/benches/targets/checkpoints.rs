//! Compares the reader of checkpoints with that of the last release, which was C++ over libtorch's zip reader.

use crate::measure::row;
use link_tests::workspace::{Slot, checkout, fixture};
use link_tests::{Result, process, provision, python};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PEER: &str = "f2a8519";

/// Builds the same program on one copy of `tensorlink-sys`, in `dir`.
fn build(source: &Path, dir: &Path) -> Result<PathBuf> {
    fs::create_dir_all(dir.join("src"))?;
    fs::copy(fixture("common/load_checkpoint.rs"), dir.join("src/main.rs"))?;
    let dependency = format!("tensorlink-sys = {{ path = {source:?}, features = [\"jit\"] }}");
    fs::write(
        dir.join("Cargo.toml"),
        format!("[package]\nname = \"app\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n"),
    )?;

    let mut cargo = Slot::acquire()?.cargo("build")?;
    cargo.arg("--release").current_dir(dir).env_remove("CARGO_TARGET_DIR");
    process::stdout(
        cargo.env("LIBTORCH", provision::wheel(provision::PINNED_WHEEL)?).env("TENSORLINK_BACKENDS", "cpu"),
    )?;
    Ok(dir.join("target/release/app"))
}

pub fn all() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let released = dir.path().join("released");
    process::stdout(
        Command::new("git").args(["clone", "--quiet", "--no-checkout"]).args([&checkout().to_owned(), &released]),
    )?;
    process::stdout(Command::new("git").args(["checkout", "--quiet", PEER]).current_dir(&released))?;
    let programs = [build(&checkout(), &dir.path().join("ours"))?, build(&released, &dir.path().join("peer"))?];
    process::stdout(python::script("large_checkpoints.py")?.arg(dir.path()))?;

    for (file, name) in [("large.pt", "1 GB"), ("many.pt", "100,000 tensors")] {
        // Alternate between the two, so that a busy period on the machine affects them equally.
        let mut best = [[f64::MAX; 2]; 2];
        for index in [0, 1].repeat(15) {
            let printed = process::stdout(Command::new(&programs[index]).arg(dir.path().join(file)))?;
            for (least, number) in best[index].iter_mut().zip(printed.split_whitespace()) {
                *least = least.min(number.parse()?);
            }
        }
        let [ours, peer] = best;
        row(&format!("Load a checkpoint of {name}"), "ms", ours[0] * 1e3, (PEER, peer[0] * 1e3), 1.);
        row("Its peak of memory", "MB", ours[1], (PEER, peer[1]), 1.);
    }
    Ok(())
}
