//! Reads environment variables, and records each one for `rerun-if-env-changed`.

use crate::files::tidy;
use crate::{Error, Result, text, vars};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A set of environment variables that records which settings and files were read, so that cargo can watch them.
///
/// A *setting* is a variable that users set. Reading one fails if its value is not UTF-8. A test can make an `Env` by
/// collecting `(name, value)` pairs.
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
        // `collect` would sort first, and every build script would compile that sort.
        let mut env = Self::default();
        env.vars.extend(vars.into_iter().map(|(name, value)| (key(name.into()), value.into())));
        env
    }
}

impl Env {
    /// Returns the environment of this process.
    pub fn process() -> Self {
        std::env::vars_os().collect()
    }

    /// Adds or replaces one variable.
    pub fn with(mut self, (name, value): (&str, OsString)) -> Self {
        self.vars.insert(name.into(), value);
        self
    }

    /// Returns a setting without the spaces and quotes around it. An empty setting counts as unset.
    /// A variable with the target's prefix, such as `AARCH64_UNKNOWN_LINUX_GNU_LIBTORCH`, outranks the plain one.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.setting(name)?.map(|(_, value)| value))
    }

    /// Returns the name of the variable that supplies a setting, and its value.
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

    /// Returns a setting that is on or off. Fails for a value that is neither.
    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        let Some((name, value)) = self.setting(name)? else { return Ok(None) };
        match value.to_lowercase().as_str() {
            "1" | "true" | "on" | "yes" | "y" => Ok(Some(true)),
            "0" | "false" | "off" | "no" | "n" => Ok(Some(false)),
            _ => Err(Error::new(format_args!("{name}={value} is neither on nor off"))
                .help("use 1, true, on or yes; or 0, false, off or no")),
        }
    }

    /// Returns in lower case the words of a setting, or of the file that it names as `@path`. Fails if that is unreadable.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let words = match self.list_file(name)? {
            Some(file) => text::read_list(&file).map_err(|error| error.via(self.describe(name)))?,
            None => text::words(&self.text(name)?.unwrap_or_default()),
        };
        Ok(words.iter().map(|word| word.to_lowercase()).collect())
    }

    /// Returns the file that a setting names as `@path`, and watches it.
    pub fn list_file(&self, name: &str) -> Result<Option<PathBuf>> {
        let value = self.text(name)?.unwrap_or_default();
        let file = value.strip_prefix('@').map(|file| self.absolute(name, text::unquote(file))).transpose()?;
        Ok(file.inspect(|file| self.watch_file(file)))
    }

    /// Returns the paths of a setting that lists them as `PATH` does, or that names as `@path` a file with one on each
    /// line. Relative paths in the file start at its folder. Fails if the file cannot be read.
    pub fn paths(&self, name: &str) -> Result<Vec<PathBuf>> {
        let value = self.text(name)?.unwrap_or_default();
        let Some(file) = self.list_file(name)? else {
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

    /// Returns a setting as an absolute path, with symbolic links left unresolved. `~` is the home folder, and a relative
    /// path starts at the folder in which cargo was started. Fails if `HOME` or `PWD` is needed and unset.
    pub fn path(&self, name: &str) -> Result<Option<PathBuf>> {
        self.text(name)?.map(|value| self.absolute(name, &value)).transpose()
    }

    /// Returns a setting as `NAME=value`, for a message.
    pub fn quote(&self, name: &str) -> String {
        let (name, value) = self.setting(name).ok().flatten().unwrap_or_else(|| (name.to_owned(), String::new()));
        format!("{name}={value}")
    }

    /// Returns a path setting as `NAME=value`, for a message, and says where a relative path starts.
    pub fn describe(&self, name: &str) -> String {
        let (quoted, value) = (self.quote(name), self.text(name).ok().flatten().unwrap_or_default());
        let path = Path::new(value.trim_start_matches('@'));
        let relative = !path.is_absolute() && !path.starts_with("~");
        match self.working_dir().filter(|_| relative) {
            Some(dir) => format!("{quoted} (relative to {}, where cargo was started)", dir.display()),
            None => quoted,
        }
    }

    /// Returns the absolute folders of a list such as `LD_LIBRARY_PATH`.
    pub(crate) fn search_path(&self, name: &str) -> Result<Vec<PathBuf>> {
        Ok(absolute_dirs(&self.text(name)?.unwrap_or_default()))
    }

    /// Returns the absolute folders of `PATH`, without watching that variable.
    pub(crate) fn program_dirs(&self) -> Vec<PathBuf> {
        absolute_dirs(self.given("PATH").unwrap_or_default())
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.given("HOME").or_else(|| self.given("USERPROFILE")).map(Path::new)
    }

    /// Returns the Python on `PATH`. On Windows, `python3` often only opens the Microsoft Store.
    pub(crate) fn python(&self) -> Option<PathBuf> {
        let names = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
        names.into_iter().find_map(|name| self.which(name))
    }

    /// Returns a variable that cargo or the shell sets, as it is, and does not watch it.
    pub fn given(&self, name: &str) -> Option<&str> {
        self.vars.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// Returns the names of all variables, but for those that are not UTF-8.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.vars.keys().filter_map(|name| name.to_str())
    }

    /// Returns whether a variable exists, even with an empty value.
    pub fn is_set(&self, name: &str) -> bool {
        self.vars.contains_key(OsStr::new(name))
    }

    /// Returns cargo's `OUT_DIR`. Fails outside a build script.
    pub fn out_dir(&self) -> Result<PathBuf> {
        self.cargo_dir("OUT_DIR")
    }

    /// Returns the folder of the crate's `Cargo.toml`. Fails outside a build script.
    /// The value of `env!` would go stale when two checkouts share a target folder.
    pub fn manifest_dir(&self) -> Result<PathBuf> {
        self.cargo_dir("CARGO_MANIFEST_DIR")
    }

    fn cargo_dir(&self, name: &str) -> Result<PathBuf> {
        self.given(name).map(PathBuf::from).ok_or_else(|| {
            Error::new(format_args!("{name} is not set, or is not UTF-8")).help("call this from a build script")
        })
    }

    /// Returns whether this build is on docs.rs, which has no library and links nothing.
    pub fn is_docs_rs(&self) -> Result<bool> {
        Ok(self.text(vars::DOCS_RS)?.is_some() && !matches!(self.flag(vars::DOCS_RS), Ok(Some(false))))
    }

    /// Returns the folder in which cargo was started. A build script runs elsewhere, but inherits the shell's `PWD`.
    fn working_dir(&self) -> Option<&Path> {
        self.given("PWD").map(Path::new).filter(|dir| dir.is_absolute() && dir.is_dir())
    }

    /// Finds a program on `PATH`. That variable is not watched, because editors and shells rarely agree on it, and each
    /// switch between them would cause a rebuild.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.given("PATH"), self.working_dir().unwrap_or(Path::new("/"))).ok()
    }

    /// Makes a command that runs with these variables, in the folder in which cargo was started.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.vars);
        if let Some(dir) = self.working_dir() {
            command.current_dir(dir);
        }
        command
    }

    /// Makes a change of this variable run the build script again.
    pub fn watch_var(&self, name: &str) {
        self.read_vars.borrow_mut().insert(name.to_owned());
    }

    /// Makes a change of this file or folder run the build script again.
    pub fn watch_file(&self, path: impl AsRef<Path>) {
        self.read_files.borrow_mut().insert(path.as_ref().to_owned());
    }

    /// Stops watching the files below `dir`. A build that watched its own output would run again every time.
    pub fn unwatch_below(&self, dir: &Path) {
        self.read_files.borrow_mut().retain(|path| !path.starts_with(dir));
    }

    /// Returns the variables and the files that are watched.
    pub fn watched(&self) -> (BTreeSet<String>, BTreeSet<PathBuf>) {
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
