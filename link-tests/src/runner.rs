//! Provides each cell's library, then builds, runs and judges the cell.

use crate::axes::*;
use crate::cell::{Cell, Verdict};
use crate::compile;
use crate::judge::{self, Observation};
use crate::siblings::Siblings;
use crate::workspace::Slot;
use crate::{
    Result, controls, inspect, loading, neighbours, platform, provision, simulator, slice, stable, tensorflow, verdict,
};
use cargo_tensorlink::matrix::{self, Report, Toolchain};
use cargo_tensorlink::output::status;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::OnceLock;
use tensorlink_build::torch::{Backend, Install};

/// The install that a cell links.
#[derive(Clone)]
pub enum Subject {
    Torch(Install),
    TensorFlow(tensorlink_build::tensorflow::Install),
}

impl Subject {
    /// A line for the table, and the same as JSON.
    fn described(&self, library: Library) -> Result<(String, Value)> {
        let (name, label, dir) = match self {
            Self::Torch(install) => ("libtorch", install.label(), install.root()),
            Self::TensorFlow(install) => ("TensorFlow", install.label(), &*install.lib_dir),
        };
        let mut value = json!({"library": library.word(), "version": label, "path": dir.to_string_lossy()});
        let mut remark = "";
        if let Self::Torch(install) = self {
            value["string_abi"] = if install.cxx11_abi { "C++11" } else { "pre-C++11" }.into();
            value["cxx_standard"] = install.cxx_settings().standard.into();
            remark = match library {
                Library::Static => " (real archives with the real CUDA guard, but no CUDA hooks or kernels)",
                Library::Slice => " (on a simulated CUDA runtime, a STAND-IN)",
                _ if library.is_slice() => "",
                Library::Windows | Library::MacOs => " (linked and inspected, not run)",
                Library::WindowsStandIn => " (the same, with STAND-INS for the DLLs of CUDA)",
                Library::ArmCuda => " (under qemu)",
                Library::Arm => " (under qemu; no CUDA)",
                Library::Shared if simulator::fits(install) => " (on a simulated CUDA runtime, a STAND-IN)",
                _ if !install.backends.contains(&Backend::Cuda) => " (no CUDA: only the CPU is checked)",
                _ => "",
            };
        }
        let mut line = format!("{}: {name} {label} in {}{remark}", library.word(), dir.display());
        if library.is_slice() {
            let (words, contents) = slice::described(library, dir)?;
            line += &words;
            value["slice"] = contents;
        }
        Ok((line, value))
    }
}

/// An install, or the verdict of every cell that needs it.
type Provided = std::result::Result<Subject, Verdict>;

pub struct Runner {
    pub toolchain: Toolchain,
    libtorch: Option<PathBuf>,
    tensorflow: Option<PathBuf>,
    installs: [OnceLock<Provided>; Library::ALL.len()],
}

impl Runner {
    /// The two folders replace the usual choices of shared libtorch and of TensorFlow.
    pub fn new(libtorch: Option<PathBuf>, tensorflow: Option<PathBuf>) -> Result<Self> {
        Ok(Self { toolchain: Toolchain::find()?, libtorch, tensorflow, installs: Default::default() })
    }

    /// The install for a library, fetched or built at the first call.
    pub fn install(&self, library: Library) -> &Provided {
        let provide = || -> Result<Provided> {
            Ok(Ok(match library {
                Library::Shared | Library::Loaded | Library::Stable => {
                    Subject::Torch(self.libtorch.as_deref().map_or_else(provision::shared, provision::read)?)
                }
                Library::Slice => Subject::Torch(provision::read(&slice::install()?)?),
                Library::SliceOpenBlas | Library::SliceCuda | Library::SliceStaticMkl => {
                    match slice::variants::obstacle(library) {
                        Some(reason) => return Ok(Err(Verdict::Skipped(reason))),
                        None => Subject::Torch(provision::read(&slice::variants::install(library)?)?),
                    }
                }
                Library::Static => match provision::archives()? {
                    Ok(dir) => Subject::Torch(provision::read(&dir)?),
                    Err(reason) => return Ok(Err(Verdict::Skipped(reason))),
                },
                Library::TensorFlow => {
                    let dir = self.tensorflow.clone().map_or_else(tensorflow::provision::pinned, Ok)?;
                    Subject::TensorFlow(tensorflow::provision::read(&dir)?)
                }
                Library::Arm | Library::ArmCuda | Library::Windows | Library::WindowsStandIn | Library::MacOs => {
                    match platform::obstacle(library) {
                        Some(reason) => return Ok(Err(Verdict::Skipped(reason))),
                        None => Subject::Torch(platform::provision::install(library)?),
                    }
                }
                Library::TensorFlowGpu => {
                    Subject::TensorFlow(tensorflow::provision::read(&tensorflow::provision::gpu()?)?)
                }
            }))
        };
        self.installs[library as usize]
            .get_or_init(|| provide().unwrap_or_else(|error| Err(Verdict::Failed(error.to_string()))))
    }

    /// Runs cells on `jobs` threads. With `needs_controls`, a cell whose control lost nothing fails the run.
    pub fn run_all(&self, cells: &[Cell], jobs: usize, needs_controls: bool) -> Result<Report> {
        let mut report = Report { title: "link-tests".into(), ..Report::default() };
        // One library at a time, so that the first cells end before the later libraries are fetched or built.
        for batch in cells.chunk_by(|a, b| a.library == b.library) {
            match self.install(batch[0].library) {
                Ok(install) => report.installs.push(install.described(batch[0].library)?),
                Err(Verdict::Failed(why)) if batch[0].library == Library::Shared => return Err(why.clone().into()),
                Err(_) => {}
            }
            // One linker at a time, so that a cell finds the program that an earlier one linked for it.
            let (siblings, mut by_linker) = (Siblings::among(batch)?, batch.to_vec());
            by_linker.sort_by_key(|cell| cell.linker);
            let mut outcomes =
                matrix::run_all(&by_linker, jobs, |cell| (cell.place(), self.run(cell, &siblings), self.repeat(cell)));
            outcomes.sort_by_cached_key(|outcome| batch.iter().position(|cell| cell.place() == outcome.place));
            report.outcomes.extend(outcomes);
        }
        let run: Vec<_> = cells.iter().zip(report.outcomes.iter().map(|outcome| &outcome.verdict)).collect();
        report.unproven = controls::unproven(&run, needs_controls);
        if let (count @ 1.., false) = (controls::lacking(&run).len(), needs_controls) {
            status(format_args!("note: {count} cells ran without their control; --controls runs those too"));
        }
        Ok(report)
    }

    pub fn run(&self, cell: &Cell, siblings: &Siblings) -> Verdict {
        match self.install(cell.library) {
            Ok(install) => match self.obstacle(cell, install) {
                Some(reason) => Verdict::Skipped(reason),
                None => self.check(cell, install, siblings).unwrap_or_else(|error| Verdict::Failed(error.to_string())),
            },
            Err(verdict) => verdict.clone(),
        }
    }

    /// The command that runs a cell again.
    pub fn repeat(&self, cell: &Cell) -> String {
        let option = match (cell.library, self.install(cell.library)) {
            (Library::Shared | Library::Loaded | Library::Stable, Ok(Subject::Torch(install))) => {
                Some(("--libtorch", &install.lib_dir))
            }
            (Library::TensorFlow, Ok(Subject::TensorFlow(install))) => Some(("--tensorflow", &install.lib_dir)),
            _ => None,
        };
        let option = option
            .map(|(option, dir)| format!(" {option} {}", shlex::try_quote(&dir.to_string_lossy()).unwrap_or_default()));
        format!("cargo link-tests --exact {}{}", cell.name(), option.unwrap_or_default())
    }

    /// Why the cell cannot run here.
    fn obstacle(&self, cell: &Cell, install: &Subject) -> Option<String> {
        let compiler = cell.compiler.word();
        let no_compiler = || which::which(compiler).is_err().then(|| format!("{compiler} is not installed"));
        if let Some(reason) = self.toolchain.obstacle(cell.linker).or_else(no_compiler) {
            return Some(reason);
        }
        if let Some(Err(error)) = cell.neighbour.map(|_| platform::provision::conda()) {
            return Some(error.to_string());
        }
        let needs_cuda = cell.library == Library::Loaded || (cell.control == Some(Control::Plain) && !cell.is_static());
        let lacks_cuda = matches!(install, Subject::Torch(install) if !install.backends.contains(&Backend::Cuda));
        (needs_cuda && lacks_cuda).then(|| "this libtorch has no CUDA to lose".into())
    }

    fn check(&self, cell: &Cell, install: &Subject, siblings: &Siblings) -> Result<Verdict> {
        let slot = Slot::acquire()?;
        if cell.neighbour.is_some() {
            return neighbours::check(cell, install, &slot, &self.toolchain, siblings);
        }
        let install = match install {
            Subject::Torch(install) => install,
            Subject::TensorFlow(install) => return tensorflow::check(cell, install, &slot, &self.toolchain),
        };
        if cell.library.is_bare() {
            return platform::bare::check(cell, install, &slot);
        }
        if cell.library == Library::Loaded {
            return loading::judge(cell, install, &compile::build(cell, install, &slot, &self.toolchain, siblings)?);
        }
        if cell.calls_stable_abi() {
            return stable::judge(cell, install, &compile::build(cell, install, &slot, &self.toolchain, siblings)?);
        }
        let (verdict, seen) = self.build_and_judge(cell, install, &slot, siblings)?;
        if cell.task == Some(Task::Registry) {
            let control = Cell { control: Some(Control::Whole), ..*cell };
            let (_, whole) = self.build_and_judge(&control, install, &slot, siblings)?;
            judge::same_registry(&seen, &whole)?;
        }
        Ok(verdict)
    }

    fn build_and_judge(
        &self,
        cell: &Cell,
        install: &Install,
        slot: &Slot,
        siblings: &Siblings,
    ) -> Result<(Verdict, Observation)> {
        let built = compile::build(cell, install, slot, &self.toolchain, siblings)?;
        // Run both checks even if one fails, so that a failure shows all its evidence.
        let as_file = inspect::check(cell, install, &built);
        let running = judge::observe(cell, install, &built).and_then(|seen| {
            let verdict = judge::judge(cell, install, &built, &seen)?;
            // The host of a cdylib opens it only at run time.
            let file = if cell.consumer == Consumer::Cdylib { &built.linked } else { &built.program };
            verdict::of_torch(file, judge::library_path(cell, install), &seen)?;
            Ok((verdict, seen))
        });
        match (as_file, running) {
            (Ok(()), running) => running,
            (Err(error), Ok(_)) => Err(error),
            (Err(first), Err(second)) => Err(format!("{first}\n{second}").into()),
        }
    }
}
