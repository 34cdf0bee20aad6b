//! Compares calls made from C++, through this crate, through stock tch and through tch on `tensorlink-tch`, by
//! callgrind's instruction count and by time.

use crate::measure::{hold, row};
use link_tests::tools::OnTch;
use link_tests::workspace::{Slot, fixture};
use link_tests::{Result, process, provision, python, tools};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::torch::Install;

/// The most instructions that each call may take, as ratios to those of C++ and of tch.
const LIMITS: [(&str, f64, f64); 7] = [
    ("add", 1.05, 1.),
    ("mul", 1.05, 1.),
    ("empty", 1.12, 1.),
    ("view", 1.12, 1.),
    ("sizes", 2.7, 0.1),
    ("tiny", 1.02, 1.),
    ("resnet18", 1.02, 1.02),
];

pub fn all() -> Result<()> {
    let (slot, dir) = (Slot::acquire()?, tempfile::tempdir()?);
    let install = provision::read(&provision::wheel(provision::PINNED_WHEEL)?)?;
    let programs = build(&slot, &install, dir.path())?;
    let models = [python::model()?, python::written_by("models.py", &["resnet18", "pt"])?.join("model.pt")];
    let run = |command: &mut Command, calls: &str| -> Result<Vec<Line>> {
        command.args(&models).env("CALLS", calls).env("LD_LIBRARY_PATH", &install.lib_dir);
        process::stdout(command)?.lines().map(Line::parse).collect()
    };

    let count = |program: &PathBuf| count_instructions(program, dir.path(), &|valgrind| run(valgrind, "20000"));
    let instructions = programs.iter().map(count).collect::<Result<Vec<_>>>()?;
    print("instructions", &instructions, true)?;
    for (stock, ours) in instructions[2].iter().zip(&instructions[3]) {
        row(&format!("`{}` on `tensorlink-tch`", ours.name), "instructions", ours.cost, ("stock tch", stock.cost), 1.);
    }
    let stripped = |program: &Path| -> Result<f64> {
        let copy = dir.path().join("stripped");
        process::stdout(Command::new("strip").arg(program).arg("-o").arg(&copy))?;
        Ok(fs::metadata(copy)?.len() as f64 / 1e6)
    };
    row("That program, stripped", "MB", stripped(&programs[3])?, ("stock tch", stripped(&programs[2])?), 1.2);

    // Alternate between the programs, so that a busy period on the machine affects them equally.
    let mut times = instructions;
    times.iter_mut().flatten().for_each(|line| line.cost = f64::MAX);
    for _ in 0..15 {
        for (program, best) in programs.iter().zip(&mut times) {
            let lines = run(&mut Command::new(program), "100000")?;
            best.iter_mut().zip(lines).for_each(|(best, line)| best.cost = best.cost.min(line.cost));
        }
    }
    // Times vary by more than the differences between them, so only the instructions have limits.
    let training =
        |lines: &[Line]| lines.iter().find(|line| line.name == "training").map_or(f64::NAN, |line| line.cost);
    let (stock, ours) = (training(&times[2]), training(&times[3]));
    println!(
        "| `training` on `tensorlink-tch`, ns | {ours:.0} | {stock:.0} (stock tch) | {:.3} | none |",
        ours / stock
    );
    print("ns", &times, false)
}

/// Compares `Package::run` with the raw call, on a model so small that the call's own cost shows.
pub fn package() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let program = OnTch { profile: "release", ..OnTch::new("packages")? }.build("package-overhead", dir.path())?;
    let model = python::written_by("portable.py", &[])?.join("model.pt2");
    let run = |valgrind: &mut Command| {
        process::stdout(valgrind.arg(&model).env("CALLS", "20000"))?.lines().map(Line::parse).collect()
    };
    let lines = count_instructions(&program, dir.path(), &run)?;
    row(
        "`Package::run` on a model of two layers",
        "instructions",
        lines[1].cost,
        ("`tl_package_run`", lines[0].cost),
        1.01,
    );
    Ok(())
}

/// Compares calls of the stable ABI with the same ones from C.
pub fn stable() -> Result<()> {
    let (slot, dir) = (Slot::acquire()?, tempfile::tempdir()?);
    let install = provision::read(&provision::wheel(provision::PINNED_WHEEL)?)?;
    let mut cargo = slot.cargo("build")?;
    cargo.args(["--release", "-p", "stable-app"]).env("LIBTORCH", install.root()).env("TENSORLINK_BACKENDS", "cpu");
    process::stdout(&mut cargo)?;
    let (in_c, mut cc) = (dir.path().join("in-c"), Command::new("cc"));
    cc.arg("-O2").arg(fixture("c/stable_overhead.c")).arg("-o").arg(&in_c);
    process::stdout(cc.arg("-L").arg(&install.lib_dir).arg("-ltorch_cpu"))?;

    let run = |valgrind: &mut Command| {
        valgrind.env("CALLS", "20000").env("LD_LIBRARY_PATH", &install.lib_dir);
        process::stdout(valgrind)?.lines().map(Line::parse).collect()
    };
    let ours = count_instructions(&slot.target_dir().join("release/stable-overhead"), dir.path(), &run)?;
    for (ours, peer) in ours.iter().zip(count_instructions(&in_c, dir.path(), &run)?) {
        row(&format!("`{}` through the stable ABI", ours.name), "instructions", ours.cost, ("C", peer.cost), 1.02);
    }
    Ok(())
}

/// Has `run` start a program under callgrind, and returns its lines with the instructions of one call as their costs.
fn count_instructions(
    program: &Path,
    dir: &Path,
    run: &dyn Fn(&mut Command) -> Result<Vec<Line>>,
) -> Result<Vec<Line>> {
    let out = dir.join("callgrind");
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=callgrind", "--toggle-collect=measured", "--dump-after=measured"]);
    let mut lines = run(valgrind.arg(format!("--callgrind-out-file={}", out.display())).arg(program))?;
    for (index, line) in lines.iter_mut().enumerate() {
        let dump = fs::read_to_string(out.with_extension((index + 1).to_string()))?;
        let total = dump.lines().find_map(|line| line.strip_prefix("totals: ")).ok_or("callgrind gave no total")?;
        line.cost = total.parse::<f64>()? / line.calls;
    }
    Ok(lines)
}

/// Builds the programs: in C++, with this crate, with stock tch, and with tch on `tensorlink-tch`.
fn build(slot: &Slot, install: &Install, dir: &Path) -> Result<[PathBuf; 4]> {
    let plain = tools::in_plain_cxx("overhead", install, dir)?;
    // Leave CUDA out, as the C++ and tch programs do. It would only slow down the start.
    let mut ours = slot.cargo("build")?;
    process::stdout(
        ours.args(["--release", "-p", "overhead"]).env("LIBTORCH", install.root()).env("TENSORLINK_BACKENDS", "cpu"),
    )?;
    let on_tch = |features| OnTch { profile: "release", ..OnTch::new(features)? }.build("overhead", dir);
    Ok([plain, slot.target_dir().join("release/overhead"), on_tch("")?, on_tch("adapter")?])
}

struct Line {
    name: String,
    calls: f64,
    cost: f64,
}

impl Line {
    fn parse(line: &str) -> Result<Self> {
        let [name, calls, cost] = line.split(' ').collect::<Vec<_>>()[..] else { return Err(line.into()) };
        Ok(Self { name: name.to_owned(), calls: calls.parse()?, cost: cost.parse()? })
    }
}

fn print(unit: &str, programs: &[Vec<Line>], has_limits: bool) -> Result<()> {
    for (name, to_plain, to_tch) in LIMITS {
        let cost = |program: usize| {
            let line = programs[program].iter().find(|line| line.name == name);
            line.map(|line| line.cost).ok_or_else(|| format!("a program did not measure {name}"))
        };
        let (plain, ours, tch) = (cost(0)?, cost(1)?, cost(2)?);
        let ratios = format!("{:.3}; {:.3}", ours / plain, ours / tch);
        let limits = if has_limits { format!("{to_plain}; {to_tch}") } else { "none".into() };
        println!("| `{name}`, {unit} | {ours:.0} | {plain:.0} (C++); {tch:.0} (tch 0.27) | {ratios} | {limits} |");
        if has_limits {
            hold(&format!("`{name}`, {unit} against C++"), ours / plain, to_plain);
            hold(&format!("`{name}`, {unit} against tch"), ours / tch, to_tch);
        }
    }
    Ok(())
}
