//! Lists every install of one library, and explains why a build does or does not use each one.

use super::archives::Archives;
use super::project::Project;
use crate::finding::Finding;
use crate::framework::{Framework, Install};
use crate::output::{BAD, GOOD, STRONG, paint, shown};
use crate::{Error, Result};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use tensorlink_inspect::Format;
use tensorlink_locate::search::{self, Candidate, Findable, Origin};
use tensorlink_locate::{Backend, Env, files::entries, one_line, torch};

/// The text shown as the source of an install that no build would find.
const UNSEARCHED: &str = "a folder that builds do not search";

pub struct Survey {
    pub library: Framework,
    /// Whether a setting names the install to use.
    pub is_named: bool,
    candidates: Vec<Candidate<Install>>,
    /// For each candidate, what is known about its archives, if it is a static libtorch.
    archives: Vec<Option<Archives>>,
    /// The install that the search chooses, even if the build then fails.
    located: Option<Install>,
    /// The build's warnings, or its error.
    pub outcome: Result<Vec<String>>,
}

impl Survey {
    pub fn of(library: Framework, project: &Project) -> Self {
        let env = project.env();
        let source = env.path("LIBTORCH_SOURCE").ok().flatten().filter(|_| library == Framework::Torch);
        let (located, outcome) = match source {
            Some(tree) if !tree.join("CMakeLists.txt").is_file() => (
                None,
                Err(Error::new(format_args!("LIBTORCH_SOURCE names no tree of PyTorch: {}", tree.display()))
                    .help("name the folder of its CMakeLists.txt, or unset it")),
            ),
            // Do not plan this link: planning would start compiling PyTorch, which takes hours.
            Some(tree) => {
                let effect =
                    format!("with the feature `source` a build compiles {}, and without it fails", tree.display());
                (None, Ok(vec![format!("LIBTORCH_SOURCE is set: {effect}")]))
            }
            None => match library.plan(&env) {
                Ok((install, warnings)) => (Some(install), Ok(warnings)),
                Err(error) => (library.locate(&env).ok(), Err(error)),
            },
        };
        let others: Vec<_> = usual_places(&project.dir).into_iter().map(|dir| (UNSEARCHED, dir)).collect();
        fn widen<I: Findable>(
            env: &Env,
            others: &[(&str, PathBuf)],
            wrap: fn(I) -> Install,
        ) -> Vec<Candidate<Install>> {
            search::all(env, others)
                .unwrap_or_default()
                .into_iter()
                .map(|Candidate { origin, source, lib_dir, install }| Candidate {
                    origin,
                    source,
                    lib_dir,
                    install: install.map(wrap),
                })
                .collect()
        }
        let mut candidates = match library {
            Framework::Torch => widen(&env, &others, |found: torch::Install| Install::of_torch(found.into())),
            Framework::Tensorflow => widen(&env, &others, Install::of_tensorflow),
        };
        let is_named = library.package().is_set(&env);
        // List the build's own result first: it may have other headers, or come from a higher-ranking setting.
        if let Some(install) = &located {
            candidates.retain(|other| other.lib_dir.canonicalize().ok() != install.lib_dir.canonicalize().ok());
            let (source, lib_dir) = (install.source.clone(), install.lib_dir.clone());
            let origin = if is_named { Origin::Setting } else { Origin::Usual };
            candidates.insert(0, Candidate { origin, source, lib_dir, install: Ok(install.clone()) });
        }
        let archives = candidates.iter().map(|candidate| Archives::of(candidate.install.as_ref().ok()?)).collect();
        Self { library, is_named, candidates, archives, located, outcome }
    }

    /// Returns the install that a build links, or `None` if the build fails.
    pub fn taken(&self) -> Option<&Install> {
        self.located.as_ref().filter(|_| self.outcome.is_ok())
    }

    pub fn findings(&self, is_needed: bool) -> Vec<Finding> {
        let mut findings = match &self.outcome {
            Ok(warnings) => {
                warnings.iter().map(|warning| Finding::warning("build-warns", Error::new(warning))).collect()
            }
            Err(_) if !is_needed && self.candidates.iter().all(|candidate| candidate.origin == Origin::Caller) => {
                Vec::new()
            }
            Err(error) => vec![Finding { is_error: is_needed, ..Finding::error("build-fails", error.clone()) }],
        };
        let has_gpu = |install: &&Install| install.backends.iter().any(|backend| *backend != Backend::Cpu);
        let better = self.candidates.iter().filter_map(|candidate| candidate.install.as_ref().ok()).find(has_gpu);
        let taken = self.taken().filter(|taken| !has_gpu(taken) && !self.is_named);
        if let (Some(taken), Some(better)) = (taken, better) {
            let (setting, dir) = (self.library.setting(), better.lib_dir.display());
            let error = Error::new(format_args!("a CPU-only {} comes before one for a GPU", self.library.title()))
                .with("taken", format_args!("{} ({})", taken.lib_dir.display(), taken.label()))
                .help(format_args!("set {setting} to {dir} to use {}", better.label()));
            findings.push(Finding::warning("shadowed", error));
        }
        findings
    }

    /// Returns why a build does not use the candidate at `index`, or `None` if it does use it.
    fn loss(&self, index: usize) -> Option<String> {
        let candidate = &self.candidates[index];
        let how = format!("set {} to it to use it", self.library.setting());
        Some(match (&candidate.install, &self.located) {
            (Err(error), _) => error.advice().fold(error.cause().to_owned(), |line, help| format!("{line}; {help}")),
            (_, Some(_)) if index == 0 => self.outcome.as_ref().err()?.cause().to_owned(),
            _ if candidate.origin == Origin::Caller => how,
            (_, Some(first)) if candidate.origin == Origin::Setting => format!("{} outranks it", first.source),
            (_, Some(first)) => format!("the one from {} comes first; {how}", first.source),
            (_, None) => self.outcome.as_ref().err().map_or("LIBTORCH_SOURCE outranks it".into(), |error| {
                format!("the build stops first: {}", error.cause())
            }),
        })
    }

    pub fn text(&self) -> String {
        let mut text = paint(STRONG, self.library.title()) + "\n";
        for (index, candidate) in self.candidates.iter().enumerate() {
            let (mark, facts) = match (&candidate.install, self.loss(index)) {
                (Ok(install), None) => (paint(GOOD, "taken   "), described(install)),
                (Ok(install), Some(_)) => ("other   ".into(), described(install)),
                (Err(_), _) => (paint(BAD, "unusable"), String::new()),
            };
            let (dir, source) = (shown(&candidate.lib_dir), one_line(&candidate.source));
            text += &format!("  {mark} {dir}\n           {facts}from {source}\n");
            text.extend(
                self.archives[index].iter().flat_map(Archives::lines).map(|line| format!("           {line}\n")),
            );
            text.extend(self.loss(index).map(|loss| format!("           not taken: {}\n", one_line(&loss))));
        }
        if self.candidates.is_empty() {
            text += &format!("  none found; `cargo tensorlink fetch {}` installs one\n", self.library.word());
        }
        text
    }

    pub fn json(&self) -> Value {
        let candidate = |(index, candidate): (usize, &Candidate<Install>)| {
            let install = candidate.install.as_ref().ok();
            let torch = install.and_then(Install::torch);
            json!({
                "lib_dir": candidate.lib_dir.to_string_lossy(),
                "source": candidate.source,
                "usable": install.is_some(),
                "taken": self.loss(index).is_none(),
                "reason": self.loss(index),
                "version": install.map(|install| install.version.to_string()),
                "variant": install.map(|install| &install.variant),
                "backends": install.map(|install| install.backends.iter().map(|backend| backend.name()).collect::<Vec<_>>()),
                "cxx11_abi": torch.map(|torch| torch.cxx11_abi),
                "static": torch.map(|torch| torch.is_static),
                "archives": self.archives[index].as_ref().map(Archives::json),
            })
        };
        json!({"name": self.library.word(), "builds": self.outcome.is_ok(), "installs": self.candidates.iter().enumerate().map(candidate).collect::<Value>()})
    }
}

fn described(install: &Install) -> String {
    let label = one_line(&install.label());
    let Some(torch) = install.torch() else { return format!("{label}, C ABI, ") };
    let abi = match (torch.format, torch.cxx11_abi) {
        (Format::Pe, _) => "MSVC's",
        (Format::MachO, _) => "libc++'s",
        (_, true) => "C++11",
        (_, false) => "pre-C++11",
    };
    format!("{label}, {}, {abi} string ABI, ", if torch.is_static { "static" } else { "shared" })
}

/// Returns the folders where people commonly keep installs and inactive Python environments.
fn usual_places(working_dir: &Path) -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let bases = working_dir.ancestors().chain(home.as_deref());
    let mut dirs: Vec<_> =
        bases.flat_map(|base| [".venv", "venv", "libtorch", "libtensorflow"].map(|name| base.join(name))).collect();
    if let Some(home) = home {
        dirs.extend([".virtualenvs", ".pyenv/versions"].iter().flat_map(|below| entries(&home.join(below))));
        let conda = std::fs::read_to_string(home.join(".conda/environments.txt")).unwrap_or_default();
        dirs.extend(conda.lines().map(|line| PathBuf::from(line.trim())).filter(|dir| dir.is_absolute()));
        dirs.push(home.join(".local"));
    }
    dirs.retain(|dir| dir.is_dir());
    dirs
}
