//! Measures a package of MiniLM as a server uses it: the latency beside C++, two runners beside one, and the memory.
//! distilgpt2 shows what a further conversation costs.

use crate::latency;
use crate::measure::row;
use link_tests::workspace::Slot;
use link_tests::{Result, process, provision, python, tools};
use std::path::Path;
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
    let program = slot.target_dir().join("release/serves");
    let ours = |step, count| numbers(Command::new(&program).arg(step).arg(&model).arg(count));

    let mut in_rust = Command::new(&program);
    in_rust.arg("latency").arg(&model);
    let mut in_cxx = Command::new(&plain);
    in_cxx.arg(&model).arg("1").env("LD_LIBRARY_PATH", &install.lib_dir);
    let [own, peer] = latency::compare([in_rust, in_cxx], 30, 150)?;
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

    let megabytes = |path: &Path| -> Result<f64> { Ok(path.metadata()?.len() as f64 / 1e6) };
    let sizes = ours("reload", "30")?;
    row(
        "Memory that stays after 30 loads and frees",
        "MB",
        (sizes[1] - sizes[0]).max(0.),
        ("one package", megabytes(&model)?),
        0.1,
    );
    let gpt2 = python::architecture("gpt2")?.join("gpt2.pt2");
    let sizes = numbers(Command::new(&program).arg("conversation").arg(&gpt2))?;
    let beyond_buffers = (sizes[0] - sizes[1]).max(0.);
    let measure = format!("Memory of a second conversation with distilgpt2, beyond its {:.1} MB of buffers", sizes[1]);
    row(&measure, "MB", beyond_buffers, ("the package", megabytes(&gpt2)?), 0.1);
    Ok(())
}
