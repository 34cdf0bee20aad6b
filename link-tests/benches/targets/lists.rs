//! Static programs with a list of operators.

use crate::archives::Link;
use crate::latency;
use crate::measure::{self, best_of, row};
use link_tests::axes::{Control, Library, Section, Task};
use link_tests::cell::Cell;
use link_tests::workspace::Slot;
use link_tests::{Result, process, provision, python, tools};
use std::fs;
use std::path::Path;
use std::process::Command;
use tensorlink_build::torch::Install;

const WHOLE: &str = "`--whole-archive`";

pub fn all() -> Result<()> {
    let install = provision::read(&provision::archives()??)?;
    let cell = Cell { task: Some(Task::Inference), strip: true, ..Cell::new(Library::Static, Section::Listed) };
    let ours = Link::new(&cell, "inference", "", &install)?;
    let whole = Link::new(&Cell { control: Some(Control::Whole), ..cell }, "all", "", &install)?;
    let whole_size = (WHOLE, whole.megabytes()?);
    row("Convolution, product and softmax: stripped size", "MB", ours.megabytes()?, whole_size, 0.08);
    let start = |link: &Link| milliseconds(Command::new(link.program()).env("LD_LIBRARY_PATH", &install.lib_dir));
    row("Its start and run", "ms", start(&ours)?, (WHOLE, start(&whole)?), 1.);
    [ours, whole].iter().try_for_each(Link::remove)?;
    resnet(&install, whole_size)
}

/// Builds the example `run_model` for ResNet-18. Its peer for size has less code of its own, which only favours the peer.
fn resnet(install: &Install, whole_size: (&str, f64)) -> Result<()> {
    let (dir, model, slot) =
        (tempfile::tempdir()?, python::written_by("models.py", &["resnet18", "pt"])?, Slot::acquire()?);
    let list = process::stdout(Command::new(tools::cli("dev")?).arg("ops").arg(model.join("model.pt")))?;
    let build = |list: &str, name: &str| -> Result<f64> {
        fs::write(dir.path().join("ops.txt"), list)?;
        let mut cargo = slot.cargo("build")?;
        cargo.args(["--release", "-p", "examples", "--bin", "run_model"]).env("CARGO_PROFILE_RELEASE_STRIP", "symbols");
        // A shared cache could have the changed list's code from an earlier run.
        cargo.env("LIBTORCH", install.root()).env("TENSORLINK_CACHE_DIR", dir.path().join("cache"));
        cargo.envs((!list.is_empty()).then(|| ("TENSORLINK_STATIC_OPS", format!("@{}/ops.txt", dir.path().display()))));
        let seconds = measure::command(&cargo)?.seconds;
        fs::copy(slot.target_dir().join("release/run_model"), dir.path().join(name))?;
        process::stdout(cargo.args(["--bin", "time_script"]))?;
        fs::copy(slot.target_dir().join("release/time_script"), dir.path().join(format!("time-{name}")))?;
        Ok(seconds)
    };
    build("", "all")?;
    build(&list, "listed")?;
    let change = build(&format!("{list}aten::sigmoid\n"), "changed")?;

    let (listed, output) = (dir.path().join("listed"), dir.path().join("out.npy"));
    process::stdout(Command::new(&listed).arg(model.join("model.pt")).arg(&output).arg(model.join("in0.npy")))?;
    measure::hold(
        "The difference of ResNet-18 from Python",
        python::difference(&output, &model.join("expected.npy"))?,
        1e-4,
    );
    row("ResNet-18 as TorchScript: stripped size", "MB", listed.metadata()?.len() as f64 / 1e6, whole_size, 0.2);
    // Without arguments the program prints its usage, and ends with 2.
    let start = |program: &Path| milliseconds(Command::new("sh").args(["-c", "\"$0\"; test $? = 2"]).arg(program));
    row("Its start", "ms", start(&listed)?, ("the group `all`", start(&dir.path().join("all"))?), 1.);
    println!("| Its build after a change of the list | {change:.0} s | | | 60 s |");
    measure::hold("The seconds of a build after a change of the list", change, 60.);

    // On the unoptimised archives one run takes many seconds, and says nothing about a real program.
    if !fs::read_to_string(install.root().join("complete")).is_ok_and(|marker| marker.contains("release")) {
        eprintln!("skipped the times of ResNet-18: they need TENSORLINK_TEST_STATIC to name the optimised archives");
        return Ok(());
    }
    let mut on_wheel = slot.cargo("build")?;
    on_wheel.args(["--release", "-p", "examples", "--bin", "time_script"]).env("TENSORLINK_BACKENDS", "cpu");
    process::stdout(on_wheel.env("LIBTORCH", provision::wheel(provision::PINNED_WHEEL)?))?;
    let times = |peer: &Path| {
        let programs = [&*dir.path().join("time-listed"), peer].map(|program| {
            let mut command = Command::new(program);
            command.arg(model.join("model.pt")).env("OPENBLAS_NUM_THREADS", "1");
            command
        });
        latency::compare(programs, 6, 20).map(|seconds| seconds.map(|seconds| seconds * 1e3))
    };
    let [own, peer] = times(&dir.path().join("time-all"))?;
    row("One image on one thread", "ms", own, ("no list", peer), 1.05);
    let [own, peer] = times(&slot.target_dir().join("release/time_script"))?;
    println!("| The same | {own:.2} ms | {peer:.2} ms (the 2.15.0 wheel) | {:.3} | |", own / peer);
    Ok(())
}

fn milliseconds(command: &mut Command) -> Result<f64> {
    Ok(best_of(9, || measure::command(command))?.seconds * 1e3)
}
