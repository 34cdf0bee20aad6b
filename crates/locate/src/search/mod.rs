//! The search for installs: which places it visits, and in which order.

mod fetched;
pub(crate) mod layout;
mod places;
pub(crate) mod tool;

pub use fetched::Fetched;
pub use layout::root;
pub use tool::python_package;

use crate::{Env, Error, ErrorKind, Package, Result, Target, vars};
use places::Place;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use tensorlink_inspect::Arch;

/// A kind of install that the search can find and read.
pub trait Findable: Sized {
    /// The library that it is an install of.
    const PACKAGE: Package;

    /// Returns the library folder of the install at or near `hint`, or else the rest of a sentence that says why not.
    fn lib_dir(hint: &Path, arch: Arch) -> std::result::Result<PathBuf, &'static str>;
    /// Returns whether `dir` has the library. A broken link counts, since it must be reported and not passed over.
    fn is_in(dir: &Path) -> bool;
    /// Returns the include folder at or near `hint`.
    fn include_dir(hint: &Path, arch: Arch) -> Option<PathBuf>;
    /// Reads the install in `lib_dir`, with its own headers unless others are given. Fails if it is unusable.
    fn read(env: &Env, lib_dir: &Path, include_dir: Option<&Path>, source: &str) -> Result<Self>;
    /// Returns the setting by which another crate downloads this library, and the folders of those downloads.
    fn downloads(_env: &Env) -> Result<Option<(&'static str, Vec<PathBuf>)>> {
        Ok(None)
    }
}

/// The install that a build takes.
#[non_exhaustive]
pub struct Choice<I> {
    /// The install.
    pub install: I,
    /// Warnings about the settings that were ignored and the installs that were passed over.
    pub warnings: Vec<String>,
}

/// An install that the search came across.
pub struct Candidate<I> {
    /// The kind of place that led to the install.
    pub origin: Origin,
    /// The name of that place, for messages.
    pub source: String,
    /// The folder of the install's libraries.
    pub lib_dir: PathBuf,
    /// The install, or why it is unusable.
    pub install: Result<I>,
}

/// The kind of place that led to a [`Candidate`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// A setting such as `LIBTORCH` names it.
    Setting,
    /// It is in one of the places that are searched without any setting.
    Usual,
    /// The caller of the search named its folder.
    Caller,
}

/// What the search found in one place.
#[non_exhaustive]
pub struct Visit<I> {
    /// The installs there that no earlier place had.
    pub found: Vec<Candidate<I>>,
    /// Lines that say why the place has no install, or why one is unusable.
    pub notes: Vec<String>,
    /// An error that stops a build: a wrong setting, or a broken install in the active Python environment.
    pub failure: Option<Error>,
}

/// An iterator that visits one place at each step.
pub struct Search<'a, I> {
    env: &'a Env,
    target: Target,
    /// The headers to use in place of an install's own.
    include_dir: Option<PathBuf>,
    places: VecDeque<Place<'a>>,
    seen: Vec<PathBuf>,
    found: Vec<Candidate<I>>,
    notes: Vec<String>,
}

/// Returns the settings that name an install, in order of rank.
fn settings<'a>(package: &Package) -> impl Iterator<Item = Place<'a>> + use<'a> {
    let folders = package.folder_settings.iter().copied().map(Place::Setting);
    package.python_switch.map(Place::PythonSwitch).into_iter().chain(folders)
}

/// Returns the places that need no setting, in order. `python` is the way in which Python's packages are found.
fn usual<'a>(python: Place<'a>, program_dir: Option<&'a Path>) -> impl Iterator<Item = Place<'a>> {
    let environments = [vars::VIRTUAL_ENV, vars::CONDA_PREFIX].map(Place::Environment);
    let system = [python, Place::Downloads, Place::LibraryPath, Place::System];
    let beside = program_dir.map(|dir| Place::Near("the program's folder", dir));
    [Place::PkgConfig].into_iter().chain(environments).chain(system).chain(beside).chain([Place::Fetched])
}

impl<'a, I: Findable> Search<'a, I> {
    fn new(env: &'a Env, include_dir: Option<PathBuf>, places: VecDeque<Place<'a>>) -> Result<Self> {
        let (seen, found, notes) = Default::default();
        Ok(Self { env, target: Target::from_env(env)?, include_dir, places, seen, found, notes })
    }

    /// Starts the search of a running program, which visits its own `folders` first. Fails on an unsupported platform.
    pub fn for_program(env: &'a Env, folders: &'a [PathBuf], program_dir: Option<&'a Path>) -> Result<Self> {
        let own = folders.iter().map(|dir| Place::Near("the program", dir));
        // Starting Python takes a tenth of the time of loading a library, so a program asks it only as a last resort.
        let rest = usual(Place::PythonFolders, program_dir).chain([Place::Python]);
        Self::new(env, None, own.chain(settings(&I::PACKAGE)).chain(rest).collect())
    }
}

impl<I: Findable> Iterator for Search<'_, I> {
    type Item = Visit<I>;

    fn next(&mut self) -> Option<Visit<I>> {
        let place = self.places.pop_front()?;
        let failure = self.visit(place).err();
        Some(Visit { failure, found: std::mem::take(&mut self.found), notes: std::mem::take(&mut self.notes) })
    }
}

/// Returns every install that a build could reach, usable or not, and then those at or near the `others`, which each
/// have a name for messages. Fails for a target that is not supported.
pub fn all<I: Findable>(env: &Env, others: &[(&str, PathBuf)]) -> Result<Vec<Candidate<I>>> {
    let others = others.iter().map(|(source, dir)| Place::Near(source, dir));
    let places = settings(&I::PACKAGE).chain(usual(Place::Python, None)).chain(others).collect();
    Ok(Search::new(env, None, places)?.flat_map(|visit| visit.found).collect())
}

/// Returns the first usable install in the places that need no setting. If there is none, the error ends in `help`.
/// It also fails if a damaged install comes before that one.
pub(crate) fn first<I: Findable>(env: &Env, include_dir: Option<PathBuf>, help: &str) -> Result<Choice<I>> {
    let Package { title, folder_settings, python_switch, .. } = I::PACKAGE;
    let unset = folder_settings.iter().rev().copied().chain(python_switch).collect::<Vec<_>>().join(", ");
    let mut error = Error::new(format_args!("{title} was not found")).with("tried", format_args!("{unset}: not set"));
    let mut warnings = Vec::new();
    let mut damaged = None;
    for visit in Search::new(env, include_dir, usual(Place::Python, None).collect())? {
        visit.failure.map_or(Ok(()), Err)?;
        for Candidate { source, install, .. } in visit.found {
            match install {
                Ok(install) => return damaged.map_or(Ok(Choice { install, warnings }), Err),
                // Cargo hides warnings from most users, who would then get another library than theirs without a word.
                Err(error) if error.kind() == ErrorKind::Other => {
                    let help = format!("or set {} to another install", I::PACKAGE.setting);
                    damaged.get_or_insert(error.via(source).help(help));
                }
                Err(error) => warnings.push(format!("passed over the {title} from {source}: {}", error.cause())),
            }
        }
        error = error.with_each("tried", visit.notes);
    }
    let error = match inactive_environment::<I>(env) {
        Some(dir) => error.with("found", format_args!("in {}, which is not active", dir.display())).help(format_args!(
            "activate that environment, or set {} to it, as under [env] in .cargo/config.toml",
            I::PACKAGE.setting
        )),
        None => error.help(help),
    };
    Err(error.of_kind(ErrorKind::NotFound))
}

/// Returns the project's own Python environment, as uv and Poetry make it, if that has the library.
fn inactive_environment<I: Findable>(env: &Env) -> Option<PathBuf> {
    let arch = Target::from_env(env).ok()?.arch;
    let dirs =
        [env.given("PWD"), env.given("OUT_DIR")].into_iter().flatten().flat_map(|dir| Path::new(dir).ancestors());
    dirs.flat_map(|dir| [".venv", "venv"].map(|name| dir.join(name))).find(|dir| I::lib_dir(dir, arch).is_ok())
}
