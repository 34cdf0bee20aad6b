//! Takes cells from their library to their outcome.

use crate::axes::*;
use crate::cell::{Cell, Outcome, Verdict};
use crate::compile::{self, Toolchain};
use crate::judge::{self, Observation};
use crate::workspace::Slot;
use crate::{Result, inspect, provision, tensorflow};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;
use tensorlink_build::torch::{Backend, Install};

/// The install that a cell links.
#[derive(Clone)]
pub enum Subject {
    Torch(Install),
    TensorFlow(tensorlink_build::tensorflow::Install),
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
                Library::Shared => {
                    Subject::Torch(self.libtorch.as_deref().map_or_else(provision::shared, provision::read)?)
                }
                Library::Static | Library::StandIn => match provision::archives()? {
                    Ok(dir) if library == Library::Static => Subject::Torch(provision::read(&dir)?),
                    Ok(dir) => Subject::Torch(provision::read(&provision::stand_in(&dir)?)?),
                    Err(reason) => return Ok(Err(Verdict::Skipped(reason))),
                },
                Library::TensorFlow => {
                    let dir = self.tensorflow.clone().map_or_else(tensorflow::provision::pinned, Ok)?;
                    Subject::TensorFlow(tensorflow::provision::read(&dir)?)
                }
                Library::TensorFlowGpu => {
                    Subject::TensorFlow(tensorflow::provision::read(&tensorflow::provision::gpu()?)?)
                }
            }))
        };
        self.installs[library as usize]
            .get_or_init(|| provide().unwrap_or_else(|error| Err(Verdict::Failed(error.to_string()))))
    }

    /// Runs cells on `jobs` threads, and tells `progress` of each as it ends.
    pub fn run_all(&self, cells: &[Cell], jobs: usize, progress: impl Fn(&Outcome) + Sync) -> Vec<Outcome> {
        let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            while let (index, Some(cell)) = {
                let index = next.fetch_add(1, Ordering::Relaxed);
                (index, cells.get(index))
            } {
                let outcome = self.run(cell);
                progress(&outcome);
                outcomes.lock().unwrap().push((index, outcome));
            }
        };
        std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
        let mut outcomes = outcomes.into_inner().unwrap();
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub fn run(&self, cell: &Cell) -> Outcome {
        let install = self.install(cell.library);
        let start = Instant::now();
        let verdict = match install {
            Ok(install) => match self.obstacle(cell, install) {
                Some(reason) => Verdict::Skipped(reason),
                None => self.check(cell, install).unwrap_or_else(|error| Verdict::Failed(error.to_string())),
            },
            Err(verdict) => verdict.clone(),
        };
        let mut repeat = format!("cargo link-tests --exact {}", cell.name());
        let option = match (cell.library, install) {
            (Library::Shared, Ok(Subject::Torch(install))) => Some(("--libtorch", &install.lib_dir)),
            (Library::TensorFlow, Ok(Subject::TensorFlow(install))) => Some(("--tensorflow", &install.lib_dir)),
            _ => None,
        };
        if let Some((option, dir)) = option {
            repeat += &format!(" {option} {}", shlex::try_quote(&dir.to_string_lossy()).unwrap_or_default());
        }
        Outcome { cell: *cell, verdict, time: start.elapsed(), repeat }
    }

    /// Why the cell cannot run here.
    fn obstacle(&self, cell: &Cell, install: &Subject) -> Option<String> {
        if let Some(program) = cell
            .linker
            .program()
            .into_iter()
            .chain([cell.compiler.word()])
            .find(|program| which::which(program).is_err())
        {
            return Some(format!("{program} is not installed"));
        }
        if cell.linker == Linker::RustLld && !self.toolchain.lld_dir().exists() {
            return Some("this Rust toolchain has no rust-lld".into());
        }
        let needs_cuda = cell.control == Some(Control::Plain) && !cell.is_static();
        let lacks_cuda = matches!(install, Subject::Torch(install) if !install.backends.contains(&Backend::Cuda));
        (needs_cuda && lacks_cuda).then(|| "this libtorch has no CUDA to lose".into())
    }

    fn check(&self, cell: &Cell, install: &Subject) -> Result<Verdict> {
        let slot = Slot::acquire()?;
        let install = match install {
            Subject::Torch(install) => install,
            Subject::TensorFlow(install) => return tensorflow::check(cell, install, &slot, &self.toolchain),
        };
        let (verdict, seen) = self.build_and_judge(cell, install, &slot)?;
        if cell.task == Some(Task::Registry) {
            let (_, whole) = self.build_and_judge(&Cell { control: Some(Control::Whole), ..*cell }, install, &slot)?;
            judge::same_registry(&seen, &whole)?;
        }
        Ok(verdict)
    }

    fn build_and_judge(&self, cell: &Cell, install: &Install, slot: &Slot) -> Result<(Verdict, Observation)> {
        let built = compile::build(cell, install, slot, &self.toolchain)?;
        // Both are done whatever the other finds, so that a failure shows all its evidence.
        let as_file = inspect::check(cell, install, &built);
        let running = judge::observe(cell, install, &built)
            .and_then(|seen| Ok((judge::judge(cell, install, &built, &seen)?, seen)));
        match (as_file, running) {
            (Ok(()), running) => running,
            (Err(error), Ok(_)) => Err(error),
            (Err(first), Err(second)) => Err(format!("{first}\n{second}").into()),
        }
    }
}

/// The opt-levels and linkers at which controls ran, but none lost its backend. There the matrix proves nothing.
pub fn unproven(outcomes: &[Outcome]) -> Vec<String> {
    let place = |cell: &Cell| (cell.library, cell.opt, cell.linker);
    let is_proven = |cell| {
        outcomes.iter().any(|other| matches!(other.verdict, Verdict::Lost(_)) && place(&other.cell) == place(cell))
    };
    let survivors =
        outcomes.iter().filter(|outcome| matches!(outcome.verdict, Verdict::Survived(_)) && !is_proven(&outcome.cell));
    survivors
        .map(|outcome| format!("no control failed at {} with {}", outcome.cell.opt.word(), outcome.cell.linker.word()))
        .collect()
}
