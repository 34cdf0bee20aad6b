//! The one way to the environment.

use crate::{Error, Result, text};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

/// A set of environment variables that remembers which settings and files were
/// read, so that cargo can be told to watch just those.
///
/// Collect `(name, value)` pairs to make one up in a test.
#[derive(Debug, Clone, Default)]
pub struct Env {
    vars: BTreeMap<OsString, OsString>,
    read_vars: RefCell<BTreeSet<String>>,
    read_files: RefCell<BTreeSet<PathBuf>>,
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(vars: I) -> Self {
        // Windows ignores the case of a name, and has `Path` for `PATH`.
        let key = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        Self {
            vars: vars.into_iter().map(|(name, value)| (key(name.into()), value.into())).collect(),
            ..Self::default()
        }
    }
}

impl Env {
    /// The environment of this process.
    pub fn process() -> Self {
        std::env::vars_os().collect()
    }

    /// The same with one more variable.
    #[doc(hidden)]
    pub fn with(mut self, (name, value): (&str, OsString)) -> Self {
        self.vars.insert(name.into(), value);
        self
    }

    /// A setting, without the spaces and quotes around it; an empty one is unset.
    /// `<TARGET>_<name>`, as in `AARCH64_UNKNOWN_LINUX_GNU_LIBTORCH`, comes first.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.setting(name)?.map(|(_, value)| value))
    }

    /// The variable that gives a setting, and its value.
    fn setting(&self, name: &str) -> Result<Option<(String, String)>> {
        let prefix = self.given("TARGET").map(|target| target.to_uppercase().replace(['-', '.'], "_"));
        for name in prefix.map(|prefix| format!("{prefix}_{name}")).into_iter().chain([name.to_owned()]) {
            self.watch_var(&name);
            let Some(value) = self.vars.get(OsStr::new(&name)) else { continue };
            let value = value.to_str().ok_or_else(|| {
                Error::new(format_args!("{name} is not valid UTF-8")).with("value", format_args!("{value:?}"))
            })?;
            match text::unquote(value) {
                "" => {}
                value => return Ok(Some((name, value.to_owned()))),
            }
        }
        Ok(None)
    }

    /// A setting that is on or off.
    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        let Some((name, value)) = self.setting(name)? else { return Ok(None) };
        match value.to_lowercase().as_str() {
            "1" | "true" | "on" | "yes" | "y" => Ok(Some(true)),
            "0" | "false" | "off" | "no" | "n" => Ok(Some(false)),
            _ => Err(Error::new(format_args!("{name}={value} is neither on nor off"))
                .help("use 1, true, on or yes; or 0, false, off or no")),
        }
    }

    /// A setting that lists words, or names a file of them as `@path`.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let value = self.text(name)?.unwrap_or_default();
        let Some(file) = value.strip_prefix('@') else { return Ok(text::words(&value)) };
        let file = self.absolute(name, text::unquote(file))?;
        self.watch_file(&file);
        text::read_list(&file).map_err(|error| error.via(self.describe(name)))
    }

    /// A setting that lists paths as `PATH` does, or names as `@path` a file with one on each line.
    /// In such a file, relative paths start at its folder.
    pub(crate) fn paths(&self, name: &str) -> Result<Vec<PathBuf>> {
        let value = self.text(name)?.unwrap_or_default();
        let Some(file) = value.strip_prefix('@') else {
            let mut paths = Vec::new();
            for item in value.split([if cfg!(windows) { ';' } else { ':' }, '\n']) {
                let resolve = |text: &str| self.absolute(name, text.trim_matches([' ', '\r', '"', '\'']));
                // Commas and semicolons separate too, unless they are part of a name.
                let is_one = !item.contains([',', ';']) || resolve(item)?.exists();
                let parts = item.split(|c| !is_one && (c == ',' || c == ';'));
                paths.extend(parts.filter(|part| !text::unquote(part).is_empty()).map(resolve));
            }
            return paths.into_iter().collect();
        };
        let file = self.absolute(name, text::unquote(file))?;
        self.watch_file(&file);
        let resolve = |text: &str| match text::unquote(text) {
            text if Path::new(text).starts_with("~") => self.absolute(name, text),
            text => Ok(tidy(&file.with_file_name("").join(text))),
        };
        let on_line = |line: &String| {
            let whole = resolve(line)?;
            // A name may hold what otherwise starts a comment or ends an item.
            let item = line.split(" #").next().and_then(|item| item.split("\t#").next()).unwrap_or(line);
            if whole.exists() { Ok(whole) } else { resolve(item.trim_end().trim_end_matches([',', ';'])) }
        };
        text::read_lines(&file).map_err(|error| error.via(self.describe(name)))?.iter().map(on_line).collect()
    }

    /// A setting that is a path. `~` is the home folder, and a relative path
    /// starts at the folder in which cargo was started. Links are not resolved.
    pub fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        self.text(name)?.map(|value| self.absolute(name, &value)).transpose()
    }

    /// `NAME=value` for a message.
    pub(crate) fn quote(&self, name: &str) -> String {
        let (name, value) = self.setting(name).ok().flatten().unwrap_or_else(|| (name.to_owned(), String::new()));
        format!("{name}={value}")
    }

    /// The same for a path; for a relative one, also what it is relative to.
    pub(crate) fn describe(&self, name: &str) -> String {
        let (quoted, value) = (self.quote(name), self.text(name).ok().flatten().unwrap_or_default());
        let path = Path::new(value.trim_start_matches('@'));
        let relative = !path.is_absolute() && !path.starts_with("~");
        match self.working_dir().filter(|_| relative) {
            Some(dir) => format!("{quoted} (relative to {}, where cargo was started)", dir.display()),
            None => quoted,
        }
    }

    /// The absolute folders of a list such as `LD_LIBRARY_PATH`.
    pub(crate) fn search_path(&self, name: &str) -> Result<Vec<PathBuf>> {
        Ok(absolute_dirs(&self.text(name)?.unwrap_or_default()))
    }

    /// The same for `PATH`, which is not watched.
    pub(crate) fn program_dirs(&self) -> Vec<PathBuf> {
        absolute_dirs(self.given("PATH").unwrap_or_default())
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.given("HOME").or_else(|| self.given("USERPROFILE")).map(Path::new)
    }

    /// The Python on `PATH`. On Windows `python3` is often only a way to the Store.
    pub(crate) fn python(&self) -> Option<PathBuf> {
        let names = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
        names.into_iter().find_map(|name| self.which(name))
    }

    /// A variable that cargo or the shell sets, and that is not watched.
    pub(crate) fn given(&self, name: &str) -> Option<&str> {
        self.vars.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// Whether a variable is there at all, even empty.
    pub(crate) fn is_set(&self, name: &str) -> bool {
        self.vars.contains_key(OsStr::new(name))
    }

    /// Cargo's `OUT_DIR`.
    pub fn out_dir(&self) -> Result<PathBuf> {
        self.cargo_dir("OUT_DIR")
    }

    /// The folder of the crate's `Cargo.toml`. What `env!` gives goes stale when two checkouts share a target folder.
    pub fn manifest_dir(&self) -> Result<PathBuf> {
        self.cargo_dir("CARGO_MANIFEST_DIR")
    }

    fn cargo_dir(&self, name: &str) -> Result<PathBuf> {
        self.given(name).map(PathBuf::from).ok_or_else(|| {
            Error::new(format_args!("{name} is not set, or is not UTF-8")).help("call this from a build script")
        })
    }

    /// Whether docs.rs is building, where no library exists and nothing is linked.
    pub fn is_docs_rs(&self) -> Result<bool> {
        Ok(self.text(crate::vars::DOCS_RS)?.is_some() && !matches!(self.flag(crate::vars::DOCS_RS), Ok(Some(false))))
    }

    /// The folder in which cargo was started. A build script runs elsewhere, but inherits the shell's `PWD`.
    fn working_dir(&self) -> Option<&Path> {
        self.given("PWD").map(Path::new).filter(|dir| dir.is_absolute() && dir.is_dir())
    }

    /// A program on `PATH`. That variable is not watched: editors and shells
    /// rarely agree on it, and each switch between them would rebuild.
    pub(crate) fn which(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.given("PATH"), self.working_dir().unwrap_or(Path::new("/"))).ok()
    }

    /// A command that runs with these variables, where cargo was started.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.vars);
        if let Some(dir) = self.working_dir() {
            command.current_dir(dir);
        }
        command
    }

    /// Makes a change of this variable run the build script again.
    pub(crate) fn watch_var(&self, name: &str) {
        self.read_vars.borrow_mut().insert(name.to_owned());
    }

    /// Makes a change of this file or folder run the build script again.
    pub fn watch_file(&self, path: impl AsRef<Path>) {
        self.read_files.borrow_mut().insert(path.as_ref().to_owned());
    }

    /// Stops watching the files below a folder that this very build writes to.
    pub(crate) fn unwatch_below(&self, dir: &Path) {
        self.read_files.borrow_mut().retain(|path| !path.starts_with(dir));
    }

    pub(crate) fn watched(&self) -> (BTreeSet<String>, BTreeSet<PathBuf>) {
        (self.read_vars.borrow().clone(), self.read_files.borrow().clone())
    }

    fn absolute(&self, name: &str, value: &str) -> Result<PathBuf> {
        let path = Path::new(value);
        let (base, rest) = match path.strip_prefix("~") {
            Ok(rest) => (self.home(), rest),
            Err(_) if path.is_absolute() => return Ok(tidy(path)),
            Err(_) => {
                self.watch_var("PWD");
                (self.working_dir(), path)
            }
        };
        base.map(|base| tidy(&base.join(rest))).ok_or_else(|| {
            Error::new(format_args!("{name}={value} is a relative path, and HOME or PWD does not say to what"))
                .help("give an absolute path, or `relative = true` under [env] in .cargo/config.toml")
        })
    }
}

fn absolute_dirs(list: &str) -> Vec<PathBuf> {
    std::env::split_paths(list).filter(|dir| dir.is_absolute()).map(|dir| tidy(&dir)).collect()
}

/// Drops `.`, extra slashes, and each `..` that does not follow a link.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && tidy.file_name().is_some() && !tidy.is_symlink() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}
