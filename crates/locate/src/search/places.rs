//! How the search looks in each place.

use super::{Candidate, Fetched, Findable, Origin, Search, tool};
use crate::{ErrorKind, Result, vars};
use std::path::{Path, PathBuf};
use tensorlink_inspect::Format;
use tensorlink_inspect::loader::Loader;

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    /// A folder from the caller, with its name for messages.
    Near(&'a str, &'a Path),
    /// Python's package, if this variable is on.
    PythonSwitch(&'static str),
    Setting(&'static str),
    PkgConfig,
    /// The active Python or conda environment, which this variable names.
    Environment(&'static str),
    /// The package that the Python on `PATH` reports when it is started.
    Python,
    /// The folders in which the Python on `PATH` usually has its packages.
    PythonFolders,
    Downloads,
    LibraryPath,
    System,
    Fetched,
}

impl<I: Findable> Search<'_, I> {
    pub(super) fn visit(&mut self, place: Place) -> Result<()> {
        let (env, package) = (self.env, I::PACKAGE);
        match place {
            Place::Near(source, dir) => self.look_near(place, source, &[dir.to_owned()]),
            Place::PythonSwitch(name) if env.flag(name)? != Some(true) => {}
            Place::PythonSwitch(_) | Place::Python => match tool::python_on_path(env, package.name) {
                Ok((python, dir)) => self.look_near(place, &python.display().to_string(), &[dir]),
                Err(reason) => self.notes.push(format!("Python: {reason}")),
            },
            Place::Setting(name) => env.path(name)?.into_iter().for_each(|dir| self.look_near(place, name, &[dir])),
            Place::PkgConfig => match tool::pkg_config(env, package.pkg_config) {
                Ok(answer) => {
                    let headers = answer.include_dirs.iter().find_map(|dir| I::include_dir(dir, self.target.arch));
                    self.look_in(place, "pkg-config", &answer.lib_dirs, headers);
                }
                Err(reason) => self.notes.push(format!("pkg-config: it {reason}")),
            },
            Place::Environment(name) => return self.environment(name),
            Place::PythonFolders => self.look_near(place, "Python's folders", &tool::python_folders(env)?),
            Place::Downloads => {
                I::downloads(env)?.into_iter().for_each(|(name, dirs)| self.look_near(place, name, &dirs))
            }
            Place::LibraryPath => {
                self.look_in(place, self.target.format.path_variable(), &self.target.library_path(env)?, None);
            }
            Place::System => return self.system(),
            Place::Fetched => {
                let all = Fetched::store(env)?.map(|store| Fetched::list(&store)).unwrap_or_default();
                let own: Vec<_> =
                    all.into_iter().filter(|one| one.library == package.name).map(|one| one.dir).collect();
                match own.is_empty() {
                    true => self.notes.push("cargo tensorlink fetch: has installed none".to_owned()),
                    false => self.look_near(place, "cargo tensorlink fetch", &own),
                }
            }
        }
        Ok(())
    }

    fn environment(&mut self, variable: &'static str) -> Result<()> {
        let prefix = self.env.path(variable)?;
        let dir = prefix.as_deref().map(|prefix| self.near(prefix));
        // Installing the package adds scripts to `bin`, and the next build must then take that package.
        let bin = prefix.map(|prefix| prefix.join(if cfg!(windows) { "Scripts" } else { "bin" }));
        if let Some(bin) = bin.filter(|bin| bin.is_dir() && !dir.as_deref().is_some_and(I::is_in)) {
            self.env.watch_file(bin);
        }
        self.look_in(Place::Environment(variable), variable, dir.as_slice(), None);
        // Cargo hides warnings from most users, so a broken install in the active environment stops the build.
        let mut errors = self.found.iter().filter_map(|candidate| candidate.install.as_ref().err());
        let damage = errors.find(|error| error.kind() != ErrorKind::Unfit);
        damage.map_or(Ok(()), |error| Err(error.clone().via(self.env.describe(variable))))
    }

    fn system(&mut self) -> Result<()> {
        // On Windows, /usr and /opt would be folders of the current drive, which any user may create.
        let sysroot = self.env.path(vars::SYSROOT)?.or((!cfg!(windows)).then(|| "/".into()));
        let Some(sysroot) = sysroot else { return Ok(()) };
        let own = format!("opt/{}", I::PACKAGE.title.to_lowercase());
        let mut dirs = ["usr/local", "usr", "opt", &own].map(|prefix| self.near(&sysroot.join(prefix))).to_vec();
        dirs.extend((self.target.format == Format::MachO).then(|| self.near(&sysroot.join("opt/homebrew"))));
        if sysroot == Path::new("/") {
            let cached = Loader::new(self.target.arch).cached(I::PACKAGE.main_file);
            dirs.extend(cached.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        }
        self.look_in(Place::System, "the system's folders", &dirs, None);
        Ok(())
    }

    fn look_near(&mut self, place: Place, source: &str, prefixes: &[PathBuf]) {
        self.look_in(place, source, &prefixes.iter().map(|prefix| self.near(prefix)).collect::<Vec<_>>(), None);
    }

    fn near(&self, prefix: &Path) -> PathBuf {
        I::lib_dir(prefix, self.target.arch).unwrap_or_else(|_| prefix.to_owned())
    }

    /// Reads the install in each of `lib_dirs` that has one, and adds the outcome to the current visit.
    fn look_in(&mut self, place: Place, source: &str, lib_dirs: &[PathBuf], include_dir: Option<PathBuf>) {
        let origin = match place {
            Place::Near(..) => Origin::Caller,
            Place::PythonSwitch(_) | Place::Setting(_) => Origin::Setting,
            _ => Origin::Usual,
        };
        let installs: Vec<_> = lib_dirs.iter().filter(|dir| I::is_in(dir)).collect();
        if lib_dirs.is_empty() {
            self.notes.push(format!("{source}: names no folder"));
        } else if installs.is_empty() {
            let dirs: Vec<_> = lib_dirs.iter().take(6).map(|dir| dir.display().to_string()).collect();
            let rest = if lib_dirs.len() > 6 { " and the rest" } else { "" };
            self.notes.push(format!("{source}: none in {}{rest}", dirs.join(", ")));
        }
        for dir in installs {
            let real = dir.canonicalize().unwrap_or_else(|_| dir.clone());
            if self.seen.contains(&real) {
                continue;
            }
            self.seen.push(real);
            let install = I::read(self.env, dir, self.include_dir.as_deref().or(include_dir.as_deref()), source);
            if let Err(error) = &install {
                self.notes.push(format!("{source}: {}: {}", dir.display(), error.cause()));
            }
            self.found.push(Candidate { origin, source: source.to_owned(), lib_dir: dir.clone(), install });
        }
    }
}
