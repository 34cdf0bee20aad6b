//! Measures a package of MiniLM as a server uses it: the latency beside C++, two runners beside one, and the memory.

use crate::measure::row;
use link_tests::workspace::Slot;
use link_tests::{Result, process, provision, python, tools};
use std::process::Command;

pub fn all() -> Result<()> {
    let (slot, dir) = (Slot::acquire()?, tempfile::tempdir()?);
    let install = provision::read(&provision::wheel(provision::PINNED_WHEEL)?)?;
    let (plain, model) =
        (tools::in_plain_cxx("package", &install, dir.path())?, python::embeddings()?.join("model.pt2"));
    let mut build = slot.cargo("build")?;
    build.args(["--release", "-p", "serves"]).env("LIBTORCH", install.root()).env("TENSORLINK_BACKENDS", "cpu");
    process::stdout(&mut build)?;
    let numbers = |command: &mut Command| -> Result<Vec<f64>> {
        process::stdout(command)?.split_whitespace().map(|word| Ok(word.parse()?)).collect()
    };
    let ours =
        |step, count| numbers(Command::new(slot.target_dir().join("release/serves")).arg(step).arg(&model).arg(count));

    // Alternate between the two, so that a busy period on the machine affects them equally.
    let (mut own, mut peer) = (f64::MAX, f64::MAX);
    for _ in 0..15 {
        own = own.min(ours("latency", "300")?[0]);
        peer = peer.min(
            numbers(Command::new(&plain).arg(&model).args(["1", "300"]).env("LD_LIBRARY_PATH", &install.lib_dir))?[0],
        );
    }
    row("Time of one request", "ms", own * 1e3, ("C++", peer * 1e3), 1.02);
    let rates = ours("throughput", "200")?;
    row(
        "Time for each request, with two threads and two runners",
        "ms",
        1e3 / rates[1],
        ("one thread", 1e3 / rates[0]),
        0.588,
    );
    let sizes = ours("memory", "100000")?;
    row("Private memory after 100,000 requests, a tenth of them bad", "MB", sizes[1], ("before them", sizes[0]), 1.01);
    Ok(())
}
