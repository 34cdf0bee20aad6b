//! The places in which a library is looked for when no setting names it.

use crate::fetched::Fetched;
use crate::target::Target;
use crate::{Env, Error, Result, tool, vars};
use std::fmt::Display;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use tensorlink_inspect::loader::Loader;
use tensorlink_inspect::{Arch, Format};

const FETCH: &str = "cargo tensorlink fetch";

/// What the search must know of a library. A value is one usable install.
pub(crate) trait Library: Sized + Display {
    /// Its name in messages.
    const NAME: &str;
    /// The variable by which a user names an install.
    const SETTING: &str;
    const PYTHON_PACKAGE: &str;
    const PKG_CONFIG: &[&str];
    /// The name by which the loader's cache knows it.
    const MAIN_FILE: &str;

    /// The library folder of the install at or near `hint`, or why there is none.
    fn lib_dir(hint: &Path, arch: Arch) -> std::result::Result<PathBuf, &'static str>;
    /// Whether `dir` has the library, or a broken link to it, which must be reported and not passed over.
    fn is_in(dir: &Path) -> bool;
    /// The include folder at or near `hint`.
    fn include_dir(hint: &Path, arch: Arch) -> Option<PathBuf>;
    /// Reads the install in `lib_dir`, with its own headers unless others are given.
    fn read(env: &Env, lib_dir: &Path, include_dir: Option<&Path>, source: &str) -> Result<Self>;
    /// What [`Self::SETTING`] would be for this install.
    fn folder(&self) -> &Path;
}

/// An install, and what the user should know about its choice.
pub(crate) struct Choice<L> {
    pub install: L,
    pub warnings: Vec<String>,
}

/// An install that the search came across.
pub struct Candidate<L> {
    /// The setting or place that led to it.
    pub source: String,
    /// The folder of its libraries.
    pub lib_dir: PathBuf,
    /// The install, or why it is unusable.
    pub install: Result<L>,
}

pub(crate) type Place<L> = fn(&mut Search<L>) -> Result<()>;

/// The Python on `PATH`, and the folder of one of its packages.
pub(crate) fn python_on_path(env: &Env, package: &str) -> tool::Answer<(PathBuf, PathBuf)> {
    // Activating an environment changes PATH, which is not watched, along with one of these.
    env.watch_var(vars::VIRTUAL_ENV);
    env.watch_var(vars::CONDA_PREFIX);
    let python = env.python().ok_or("there is no python3 on PATH")?;
    let package =
        tool::python_package(env, &python, package).map_err(|reason| format!("{} {reason}", python.display()))?;
    Ok((python, package))
}

pub(crate) struct Search<'a, L> {
    pub env: &'a Env,
    target: Target,
    include_dir: Option<PathBuf>,
    folders: &'a [PathBuf],
    program_dir: Option<&'a Path>,
    trace: Option<&'a dyn Fn(&str)>,
    found: Vec<Candidate<L>>,
    /// Each place without a usable install, and why.
    tried: Vec<String>,
    seen: Vec<PathBuf>,
}

impl<'a, L: Library> Search<'a, L> {
    /// `include_dir` replaces the headers of whatever is found.
    pub fn new(env: &'a Env, include_dir: Option<PathBuf>) -> Result<Self> {
        let target = Target::from_env(env)?;
        let (folders, program_dir, trace, found, tried, seen) = Default::default();
        Ok(Self { env, target, include_dir, folders, program_dir, trace, found, tried, seen })
    }

    /// The first usable install. The error for none says that the `unset` variables were tried first, and ends in `help`.
    pub fn first(mut self, places: &[Place<L>], unset: &str, help: &str) -> Result<Choice<L>> {
        let mut warnings = Vec::new();
        for place in places {
            place(&mut self)?;
            for Candidate { source, install, .. } in self.found.drain(..) {
                match install {
                    Ok(install) => return Ok(Choice { install, warnings }),
                    Err(error) => {
                        warnings.push(format!("passed over the {} from {source}: {}", L::NAME, error.cause()))
                    }
                }
            }
        }
        let error =
            Error::new(format_args!("{} was not found", L::NAME)).with("tried", format_args!("{unset}: not set"));
        Err(self.tried.into_iter().fold(error, |error, line| error.with("tried", line)).help(help))
    }

    /// Makes it the search of a running program, which has folders of its own and is told of each place that has nothing.
    pub fn for_program(self, folders: &'a [PathBuf], program_dir: Option<&'a Path>, trace: &'a dyn Fn(&str)) -> Self {
        Self { folders, program_dir, trace: Some(trace), ..self }
    }

    /// Shows `visit` each install, usable or not: the program's own, those that `settings` name, and those in `places`.
    /// If it takes none, this gives each place that had none.
    pub fn each<T>(
        mut self,
        settings: &[&str],
        places: &[Place<L>],
        mut visit: impl FnMut(Candidate<L>) -> ControlFlow<T>,
    ) -> std::result::Result<T, Vec<String>> {
        let mut empty = Vec::new();
        for step in 0..self.folders.len() + 1 + places.len() {
            let outcome = match step.checked_sub(self.folders.len()) {
                None => {
                    self.prefixes("the program", &self.folders[step..=step]);
                    Ok(())
                }
                Some(0) => self.settings(settings),
                Some(place) => places[place - 1](&mut self),
            };
            // What is wrong in one place is no reason to keep quiet about another.
            let lines = self.tried.drain(..).chain(outcome.err().map(|error| error.cause().to_owned()));
            let is_empty = self.found.is_empty();
            empty.extend(lines.filter(|_| is_empty).inspect(|line| self.trace.iter().for_each(|trace| trace(line))));
            if let ControlFlow::Break(taken) = self.found.drain(..).try_for_each(&mut visit) {
                return Ok(taken);
            }
        }
        Err(empty)
    }

    /// Every install, usable or not: those that `settings` name, those in `places`, and those at or near the `others`.
    pub fn all(mut self, settings: &[&str], places: &[Place<L>], others: &[(&str, PathBuf)]) -> Vec<Candidate<L>> {
        let _ = self.settings(settings);
        places.iter().for_each(|place| drop(place(&mut self)));
        others.iter().for_each(|(source, dir)| self.prefixes(source, std::slice::from_ref(dir)));
        self.found
    }

    /// Looks where these variables say, if they are set.
    pub fn settings(&mut self, names: &[&str]) -> Result<()> {
        for name in names {
            if let Some(dir) = self.env.path(name)? {
                self.prefixes(name, &[dir]);
            }
        }
        Ok(())
    }

    /// Nothing, in a build.
    pub fn beside_program(&mut self) -> Result<()> {
        if let Some(dir) = self.program_dir {
            self.prefixes("the program's folder", &[dir.to_owned()]);
        }
        Ok(())
    }

    pub fn pkg_config(&mut self) -> Result<()> {
        match tool::pkg_config(self.env, L::PKG_CONFIG) {
            Ok(package) => {
                let headers = package.include_dirs.iter().find_map(|dir| L::include_dir(dir, self.target.arch));
                self.look_in("pkg-config", &package.lib_dirs, headers);
            }
            Err(reason) => self.tried.push(format!("pkg-config: it {reason}")),
        }
        Ok(())
    }

    pub fn environment(&mut self, variable: &str) -> Result<()> {
        let prefix = self.env.path(variable)?;
        let dir = prefix.as_deref().map(|prefix| self.near(prefix));
        // Installing the package adds scripts there, and the next build must then take it.
        if let Some(bin) = prefix
            .map(|prefix| prefix.join(if cfg!(windows) { "Scripts" } else { "bin" }))
            .filter(|bin| bin.is_dir() && !dir.as_deref().is_some_and(L::is_in))
        {
            self.env.watch_file(bin);
        }
        // Cargo hides a warning from most users, so a broken install in the active environment stops the build.
        self.look_in(variable, dir.as_slice(), None).map_or(Ok(()), |error| Err(error.via(self.env.describe(variable))))
    }

    /// Starting Python takes a tenth of the time of a load. So a program looks in its usual folders, and asks it only as a last resort.
    pub fn python(&mut self) -> Result<()> {
        if self.trace.is_none() {
            return self.ask_python();
        }
        let python = self.env.python();
        let prefix = python.as_deref().and_then(|python| python.ancestors().nth(2));
        let is_system = prefix.is_some_and(|prefix| !prefix.join("pyvenv.cfg").exists());
        let user = self.env.home().filter(|_| is_system).map(|home| home.join(".local"));
        let mut dirs = self.env.search_path("PYTHONPATH")?;
        dirs.extend(user.into_iter().chain(
            prefix.map(|prefix| if prefix == Path::new("/usr") { "/usr/local".into() } else { prefix.to_owned() }),
        ));
        self.prefixes("Python's folders", &dirs);
        Ok(())
    }

    pub fn ask_python(&mut self) -> Result<()> {
        match python_on_path(self.env, L::PYTHON_PACKAGE) {
            Ok((python, package)) => self.prefixes(&python.display().to_string(), &[package]),
            Err(reason) => self.tried.push(format!("Python: {reason}")),
        }
        Ok(())
    }

    pub fn library_path(&mut self) -> Result<()> {
        self.look_in(self.target.format.path_variable(), &self.target.library_path(self.env)?, None);
        Ok(())
    }

    pub fn system(&mut self) -> Result<()> {
        // On Windows these would be folders of the current drive, which any user may make.
        let sysroot = self.env.path(vars::SYSROOT)?.or((!cfg!(windows)).then(|| "/".into()));
        let Some(sysroot) = sysroot else { return Ok(()) };
        let own = format!("opt/{}", L::NAME.to_lowercase());
        let mut dirs = ["usr/local", "usr", "opt", &own].map(|prefix| self.near(&sysroot.join(prefix))).to_vec();
        dirs.extend((self.target.format == Format::MachO).then(|| self.near(&sysroot.join("opt/homebrew"))));
        if sysroot == Path::new("/") {
            let cached = Loader::new(self.target.arch).cached(L::MAIN_FILE);
            dirs.extend(cached.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        }
        self.look_in("the system's folders", &dirs, None);
        Ok(())
    }

    pub fn fetched(&mut self) -> Result<()> {
        let all = Fetched::store(self.env)?.map(|store| Fetched::list(&store)).unwrap_or_default();
        let own: Vec<_> = all.into_iter().filter(|one| one.library == L::PYTHON_PACKAGE).map(|one| one.dir).collect();
        match own.is_empty() {
            true => self.tried.push(format!("{FETCH}: has installed none")),
            false => self.prefixes(FETCH, &own),
        }
        Ok(())
    }

    /// Looks at or near each of these folders.
    pub fn prefixes(&mut self, source: &str, prefixes: &[PathBuf]) {
        self.look_in(source, &prefixes.iter().map(|prefix| self.near(prefix)).collect::<Vec<_>>(), None);
    }

    fn near(&self, prefix: &Path) -> PathBuf {
        L::lib_dir(prefix, self.target.arch).unwrap_or_else(|_| prefix.to_owned())
    }

    /// Reads the install in each of `lib_dirs` that has one, and notes what came of it.
    /// Gives what is wrong with the last broken one, unless it is only not meant for this build.
    fn look_in(&mut self, source: &str, lib_dirs: &[PathBuf], include_dir: Option<PathBuf>) -> Option<Error> {
        let installs: Vec<_> = lib_dirs.iter().filter(|dir| L::is_in(dir)).collect();
        if lib_dirs.is_empty() {
            self.tried.push(format!("{source}: names no folder"));
        } else if installs.is_empty() {
            let dirs: Vec<_> = lib_dirs.iter().take(6).map(|dir| dir.display().to_string()).collect();
            let rest = if lib_dirs.len() > 6 { " and the rest" } else { "" };
            self.tried.push(format!("{source}: none in {}{rest}", dirs.join(", ")));
        }
        let mut damage = None;
        for dir in installs {
            let real = dir.canonicalize().unwrap_or_else(|_| dir.clone());
            if self.seen.contains(&real) {
                continue;
            }
            self.seen.push(real);
            let install = L::read(self.env, dir, self.include_dir.as_deref().or(include_dir.as_deref()), source);
            if let Err(error) = &install {
                self.tried.push(format!("{source}: {}: {}", dir.display(), error.cause()));
                damage = Some(error.clone()).filter(|error| !error.is_unfit());
            }
            self.found.push(Candidate { source: source.to_owned(), lib_dir: dir.clone(), install });
        }
        damage
    }
}
