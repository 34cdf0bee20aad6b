//! Runs a built cell outside cargo, and checks the facts that it prints.

use crate::axes::*;
use crate::cell::{Cell, Verdict};
use crate::compile::Built;
use crate::slice::kernels;
use crate::{Result, platform, process, provision, simulator};
use cargo_tensorlink::framework::Framework;
use cargo_tensorlink::verify;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use tensorlink_build::torch::{Backend, Install};

/// What a program printed.
pub struct Observation(String);

impl From<String> for Observation {
    fn from(printed: String) -> Self {
        Self(printed)
    }
}

impl Observation {
    /// Runs a command that must succeed.
    pub fn of(command: &mut Command) -> Result<Self> {
        Ok(Self(process::stdout(command)?))
    }

    /// Returns the `fact key=value` lines. The test harness may print other text at the start of the first one.
    pub fn facts(&self) -> BTreeMap<&str, &str> {
        self.0.lines().filter_map(|line| line.split_once("fact ")?.1.split_once('=')).collect()
    }

    /// The probe's list of everything that is registered, sorted.
    pub fn registry(&self) -> Vec<&str> {
        let mut entries: Vec<_> = self.0.lines().filter_map(|line| line.strip_prefix("entry ")).collect();
        entries.sort_unstable();
        entries
    }

    /// Fails unless it has each of these texts.
    pub fn expect_text(&self, texts: &[&str]) -> Result<()> {
        match texts.iter().find(|text| !self.0.contains(**text)) {
            Some(text) => Err(format!("it did not print {text:?}:\n{}", process::tail(self.0.as_bytes())).into()),
            None => Ok(()),
        }
    }

    /// Fails unless it has each of these facts.
    pub fn expect(&self, expected: &[(&str, &str)]) -> Result<()> {
        let facts = self.facts();
        let wrong = expected.iter().filter(|(key, value)| facts.get(key) != Some(value));
        let wrong: Vec<_> = wrong
            .map(|(key, value)| format!("{key} is {}, not {value}", facts.get(key).unwrap_or(&"unknown")))
            .collect();
        if wrong.is_empty() {
            return Ok(());
        }
        let remarks = self.0.lines().filter(|line| !line.contains("fact ") && !line.starts_with("entry "));
        Err(format!("{}\n{}", wrong.join("; "), process::tail(remarks.collect::<Vec<_>>().join("\n").as_bytes()))
            .trim()
            .into())
    }
}

/// The `LD_LIBRARY_PATH` that a cell is given.
pub fn library_path<'a>(cell: &Cell, install: &'a Install) -> Option<&'a Path> {
    (cell.mode == Mode::System || cell.control.is_some()).then_some(&install.lib_dir)
}

/// Returns whether the cell runs on the simulated CUDA runtime, and so must show that its CUDA guard works.
fn is_simulated(cell: &Cell, install: &Install) -> bool {
    let is_chosen = cell.section == Section::Product || cell.control == Some(Control::Plain);
    is_chosen && (cell.library == Library::Slice || (cell.library == Library::Shared && simulator::fits(install)))
}

/// Starts the cell with an empty environment, except for the variables that its kind needs.
pub fn observe(cell: &Cell, install: &Install, built: &Built) -> Result<Observation> {
    let mut command = match cell.library.is_arm() {
        true => platform::qemu(&platform::provision::arm_root()?, &built.program)?,
        false => Command::new(&built.program),
    };
    command.env_clear().current_dir(built.program.parent().unwrap_or(Path::new("/")));
    command.envs(library_path(cell, install).map(|dir| ("LD_LIBRARY_PATH", dir)));
    match cell.consumer {
        Consumer::Test => drop(command.arg("--nocapture")),
        Consumer::Silent => preload_probe(&mut command, install, built)?,
        _ if cell.calls_stable_abi() => preload_probe(&mut command, install, built)?,
        _ if is_simulated(cell, install) && cell.is_static() => {
            simulator::preload_for_slice(&mut command, install, &built.program)?
        }
        _ if is_simulated(cell, install) => simulator::preload(&mut command, install, &built.program)?,
        _ if cell.library.is_optimised_slice() => kernels::watch(&mut command, built)?,
        _ => {}
    }
    Observation::of(&mut command)
}

/// Has the probe read libtorch's registries for a program that cannot.
fn preload_probe(command: &mut Command, install: &Install, built: &Built) -> Result<()> {
    // LD_PRELOAD splits at spaces, so the files are linked into the run folder and named from there.
    for name in ["preload.so", "probe.so"] {
        crate::symlink(provision::preloaded_probe(install)?.join(name), built.program.with_file_name(name))?;
    }
    command.env("LD_PRELOAD", "./preload.so");
    Ok(())
}

/// Returns the facts that the cell must report: one for each backend or operator that its library has.
fn promised(cell: &Cell, install: &Install) -> Vec<&'static str> {
    let mut keys = vec!["guard.cpu", "kernels.cpu"];
    if install.backends.contains(&Backend::Cuda) {
        keys.extend(["guard.cuda", "hooks.cuda", "kernels.cuda"]);
        keys.extend(cell.library.is_optimised_slice().then_some(kernels::CUDA_FACTS).into_iter().flatten());
    } else if cell.is_static() {
        keys.push("guard.cuda");
    }
    keys.extend(is_simulated(cell, install).then_some("guard.works"));
    if cell.is_fully_static() && (cell.section != Section::Listed || cell.task.is_some()) {
        keys.extend(["op.mul", "op.empty"]);
        keys.extend(matches!(cell.task, None | Some(Task::TorchScript | Task::Registry)).then_some("op.len"));
    }
    keys
}

pub fn judge(cell: &Cell, install: &Install, built: &Built, seen: &Observation) -> Result<Verdict> {
    let all = |keys: &[&'static str], value| keys.iter().map(|key| (*key, value)).collect::<Vec<_>>();
    let must_lose = match cell.control {
        Some(Control::C10) => vec!["guard.cpu", "guard.cuda"],
        Some(Control::Plain) if cell.is_static() => promised(cell, install),
        Some(Control::Plain) if is_simulated(cell, install) => vec!["guard.cuda", "guard.works"],
        Some(Control::Plain) => vec!["guard.cuda"],
        Some(Control::Whole) | None => Vec::new(),
    };
    if !must_lose.is_empty() {
        let lost = seen.expect(&all(&must_lose, "false"));
        if lost.is_err() && !cell.is_static() && must_lose.iter().all(|key| seen.facts().contains_key(key)) {
            return Ok(Verdict::Survived(
                "a library that the linker kept, or that libtorch opens at its start, brings the backend".into(),
            ));
        }
        return lost.map(|()| Verdict::Lost(must_lose.join(", ")));
    }

    let mut expected = all(&promised(cell, install), "true");
    if cell.library.is_optimised_slice() {
        expected.push(("sum", "11 22 33"));
        kernels::judge(cell, built, seen)?;
    } else if cell.section == Section::Listed && cell.task.is_none() {
        expected.push(("listed", "11 22 33"));
        judge_list(built, seen)?;
    } else {
        expected.push(("sum", "11 22 33"));
    }
    match cell.task {
        Some(Task::Inference) => {
            expected.extend([
                ("convolution", "8 12 20 24"),
                ("product", "2 3 6 11"),
                ("softmax", "0.09003 0.2447 0.6652"),
            ]);
            expected.extend(
                cell.control.is_none().then_some([("autograd", "false"), ("op.len", "false")]).into_iter().flatten(),
            );
        }
        Some(Task::TorchScript) => expected.push(("torchscript", "27 0")),
        Some(task @ (Task::Autograd | Task::Quantized | Task::Sparse)) => {
            let sums = [("autograd", "12"), ("quantized", "1"), ("sparse", "22")];
            expected.extend(sums.map(|(group, sum)| (group, if group == task.word() { sum } else { "fails" })));
        }
        Some(Task::Registry) | None => {}
    }
    expected.extend(
        cell.task
            .filter(|task| *task != Task::Registry && cell.control.is_none())
            .map(|task| ("groups", task.groups())),
    );
    seen.expect(&expected)?;

    // The preloaded probe reports neither of these.
    if cell.consumer != Consumer::Silent {
        let (facts, library) = (seen.facts(), install.lib_dir.join("libtorch_cpu.so"));
        let (loaded, wanted) =
            (facts.get("path").unwrap_or(&""), if cell.is_static() { &built.linked } else { &library });
        if Path::new(loaded).canonicalize().ok() != Some(wanted.canonicalize()?) {
            return Err(format!("it runs the libtorch in {loaded}, not that in {}", wanted.display()).into());
        }
        if !matches!(facts.get("openmp"), Some(&"0" | &"1")) {
            return Err("it has more than one OpenMP runtime".into());
        }
    }
    Ok(Verdict::Passed)
}

/// Fails unless the operator that the list lacks gave its error, and the report and `verify` count the same operators.
fn judge_list(built: &Built, seen: &Observation) -> Result<()> {
    let error = "no sum: aten::add.Tensor was left out of this program\n  help:    add the line aten::add.Tensor to";
    seen.expect_text(&[error])?;
    let report = verify::file(&built.program, &verify::Options::default())?;
    let count =
        report.library(Framework::Torch).and_then(|linked| linked.operator_count).ok_or("verify sees no list")?;
    seen.expect(&[("operators", &count.to_string())])
}

/// Fails unless two links registered just the same things.
pub fn same_registry(ours: &Observation, whole: &Observation) -> Result<()> {
    let (ours, whole) = (ours.registry(), whole.registry());
    for kind in ["guard ", "operator ", "kernel ", "jit ", "class "] {
        if !whole.iter().any(|entry| entry.starts_with(kind)) {
            return Err(format!("the whole link lists no {kind}at all").into());
        }
    }
    if ours == whole {
        return Ok(());
    }
    let (our_set, whole_set) = (BTreeSet::from_iter(&ours), BTreeSet::from_iter(&whole));
    let some: Vec<_> = our_set.symmetric_difference(&whole_set).take(6).map(|entry| **entry).collect();
    Err(format!("{} entries against {} of the whole link; in only one:\n{}", ours.len(), whole.len(), some.join("\n"))
        .into())
}
