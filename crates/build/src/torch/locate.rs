//! The order in which libtorch is looked for.

use super::{Install, layout};
use crate::target::Target;
use crate::{Env, Error, Result, tool, vars};
use std::path::{Path, PathBuf};

const SYSTEM_PREFIXES: [&str; 4] = ["/usr/local", "/usr", "/opt", "/opt/libtorch"];

/// The libtorch that a build with this environment takes.
pub fn locate(env: &Env) -> Result<Install> {
    Ok(choose(env)?.install)
}

/// An install, and what the user should know about its choice.
pub(super) struct Choice {
    pub install: Install,
    pub warnings: Vec<String>,
}

pub(super) fn choose(env: &Env) -> Result<Choice> {
    let target = Target::from_env(env)?;
    // Read here, so that a bad value is an error and not a reason to pass over each install.
    let wants_static = env.flag(vars::LIBTORCH_STATIC)? == Some(true);
    let headers = env.path(vars::LIBTORCH_INCLUDE)?;
    if let Some(choice) = explicit(env, &target, headers.as_deref())? {
        return Ok(choice);
    }
    let mut search = Search::new(env, &target, headers.as_deref())?;
    for place in PLACES {
        place(&mut search)?;
        if !search.found.is_empty() {
            return Ok(Choice { install: search.found.remove(0), warnings: search.rejected });
        }
    }
    let error =
        search.tried.into_iter().fold(Error::new("libtorch was not found"), |error, line| error.with("tried", line));
    Err(error.help(match wants_static {
        true => "set LIBTORCH to an install with archives, or build one with the feature `source`",
        false => "run `python3 -m pip install torch`, or set LIBTORCH to the folder of an install",
    }))
}

/// The install that is built from `LIBTORCH_SOURCE`, if that is set. It outranks every other setting.
#[cfg(feature = "source")]
pub(super) fn from_source(env: &Env) -> Result<Option<Choice>> {
    let Some(prefix) = super::build_source(env)? else { return Ok(None) };
    let lib_dir = layout::lib_dir(&prefix, Target::from_env(env)?.arch).map_err(|reason| {
        Error::new(format_args!("the build from source ended well, but {} {reason}", prefix.display()))
            .help("check LIBTORCH_CMAKE_ARGS")
    })?;
    Ok(Some(Choice { install: Install::read(env, &lib_dir, None, vars::LIBTORCH_SOURCE)?, warnings: Vec::new() }))
}

#[cfg(not(feature = "source"))]
pub(super) fn from_source(env: &Env) -> Result<Option<Choice>> {
    match env.text(vars::LIBTORCH_SOURCE)? {
        None => Ok(None),
        Some(_) => Err(Error::new("LIBTORCH_SOURCE is set, but the feature `source` is off")
            .help("turn on that feature of tensorlink-sys, or unset LIBTORCH_SOURCE")),
    }
}

/// Every install that needs no setting, for advice in messages.
pub(super) fn detected(env: &Env) -> Result<Vec<Install>> {
    let target = Target::from_env(env)?;
    let mut search = Search::new(env, &target, None)?;
    for place in PLACES {
        // What is wrong in one place is no reason to keep quiet about another.
        let _ = place(&mut search);
    }
    Ok(search.found)
}

/// The install that the user's settings name. One that is unusable is an error, never a reason to look on.
fn explicit(env: &Env, target: &Target, headers: Option<&Path>) -> Result<Option<Choice>> {
    let (root, libraries) = (env.path(vars::LIBTORCH)?, env.path(vars::LIBTORCH_LIB)?);
    // As in torch-sys, this setting outranks the others.
    if env.flag(vars::LIBTORCH_USE_PYTORCH)? == Some(true) {
        let unusable = |reason: String| {
            Error::new("LIBTORCH_USE_PYTORCH is set, but Python has no torch")
                .with("tried", reason)
                .help("run `python3 -m pip install torch`, or activate the environment that has it")
        };
        let (python, package) = python_on_path(env).map_err(unusable)?;
        let lib_dir = layout::lib_dir(&package, target.arch)
            .map_err(|reason| unusable(format!("{} {reason}", package.display())))?;
        let source = format!("{} ({})", vars::LIBTORCH_USE_PYTORCH, python.display());
        let ignored = [
            (vars::LIBTORCH, root.is_some()),
            (vars::LIBTORCH_LIB, libraries.is_some()),
            (vars::LIBTORCH_INCLUDE, headers.is_some()),
        ];
        let warnings = ignored
            .iter()
            .filter(|(_, set)| *set)
            .map(|(name, _)| format!("{name} is ignored, because LIBTORCH_USE_PYTORCH is set"));
        return Ok(Some(Choice {
            install: Install::read(env, &lib_dir, None, &source)?,
            warnings: warnings.collect(),
        }));
    }

    let Some((setting, hint)) =
        libraries.map(|dir| (vars::LIBTORCH_LIB, dir)).or(root.clone().map(|dir| (vars::LIBTORCH, dir)))
    else {
        return Ok(None);
    };
    let lib_dir = layout::lib_dir(&hint, target.arch).map_err(|reason| {
        Error::new(format_args!("{setting} does not name a libtorch: {} {reason}", hint.display()))
            .with("from", env.describe(setting))
            .help("name the folder that has libtorch's lib and include, or a Python environment with torch")
    })?;
    let include_dir = match (headers, root.filter(|_| setting == vars::LIBTORCH_LIB)) {
        (Some(hint), _) => Some(named_headers(env, target, vars::LIBTORCH_INCLUDE, hint)?),
        (None, Some(root)) => Some(named_headers(env, target, vars::LIBTORCH, &root)?),
        (None, None) => None,
    };
    let install = Install::read(env, &lib_dir, include_dir.as_deref(), setting);
    Ok(Some(Choice { install: install.map_err(|error| error.via(env.describe(setting)))?, warnings: Vec::new() }))
}

fn named_headers(env: &Env, target: &Target, setting: &str, hint: &Path) -> Result<PathBuf> {
    layout::include_dir(hint, target.arch).ok_or_else(|| {
        Error::new(format_args!("{setting} does not name libtorch's headers: {} has none", hint.display()))
            .with("from", env.describe(setting))
            .help("name the include folder, or the folder above it")
    })
}

/// The Python on `PATH`, and the folder of its torch.
fn python_on_path(env: &Env) -> tool::Answer<(PathBuf, PathBuf)> {
    // Activating an environment changes PATH, which is not watched, along with one of these.
    env.watch_var(vars::VIRTUAL_ENV);
    env.watch_var(vars::CONDA_PREFIX);
    let python = env.which("python3").or_else(|| env.which("python")).ok_or("there is no python3 on PATH")?;
    let package =
        tool::python_package(env, &python, "torch").map_err(|reason| format!("{} {reason}", python.display()))?;
    Ok((python, package))
}

type Place = fn(&mut Search) -> Result<()>;

/// Where to look when no setting says, in order.
const PLACES: [Place; 6] = [
    |search| search.pkg_config(),
    |search| search.environment(vars::VIRTUAL_ENV),
    |search| search.environment(vars::CONDA_PREFIX),
    |search| search.python(),
    |search| search.library_path(),
    |search| search.system(),
];

struct Search<'a> {
    env: &'a Env,
    target: &'a Target,
    include_dir: Option<PathBuf>,
    found: Vec<Install>,
    /// Each place without a usable install, and why.
    tried: Vec<String>,
    /// The installs among those.
    rejected: Vec<String>,
    seen: Vec<PathBuf>,
    /// What is wrong with the last place's install, unless it is only not meant for this build.
    damage: Option<Error>,
}

impl<'a> Search<'a> {
    fn new(env: &'a Env, target: &'a Target, headers: Option<&Path>) -> Result<Self> {
        let include_dir = headers.map(|hint| named_headers(env, target, vars::LIBTORCH_INCLUDE, hint)).transpose()?;
        let tried = vec!["LIBTORCH, LIBTORCH_LIB, LIBTORCH_USE_PYTORCH: not set".to_owned()];
        Ok(Self {
            env,
            target,
            include_dir,
            found: Vec::new(),
            tried,
            rejected: Vec::new(),
            seen: Vec::new(),
            damage: None,
        })
    }

    fn pkg_config(&mut self) -> Result<()> {
        match tool::pkg_config(self.env, &["libtorch", "torch"]) {
            Ok(package) => {
                let headers = package.include_dirs.iter().find_map(|dir| layout::include_dir(dir, self.target.arch));
                self.look_in("pkg-config", &package.lib_dirs, headers);
            }
            Err(reason) => self.tried.push(format!("pkg-config: it {reason}")),
        }
        Ok(())
    }

    fn environment(&mut self, variable: &str) -> Result<()> {
        let prefix = self.env.path(variable)?;
        let dir =
            prefix.as_ref().map(|prefix| layout::lib_dir(prefix, self.target.arch).unwrap_or_else(|_| prefix.clone()));
        // Installing torch adds scripts there, and the next build must then take it.
        if let Some(bin) = prefix
            .map(|prefix| prefix.join("bin"))
            .filter(|bin| bin.is_dir() && !dir.as_deref().is_some_and(layout::has_library))
        {
            self.env.watch_file(bin);
        }
        self.look_in(variable, dir.as_slice(), None);
        // Cargo hides a warning from most users, so a broken torch in the active environment stops the build.
        self.damage.take().map_or(Ok(()), |error| Err(error.via(self.env.describe(variable))))
    }

    fn python(&mut self) -> Result<()> {
        match python_on_path(self.env) {
            Ok((python, package)) => self.look_in(&python.display().to_string(), &[package.join("lib")], None),
            Err(reason) => self.tried.push(format!("Python: {reason}")),
        }
        Ok(())
    }

    fn library_path(&mut self) -> Result<()> {
        self.look_in(vars::LD_LIBRARY_PATH, &self.env.search_path(vars::LD_LIBRARY_PATH)?, None);
        Ok(())
    }

    fn system(&mut self) -> Result<()> {
        let sysroot = self.env.path(vars::SYSROOT)?.unwrap_or_else(|| "/".into());
        let prefixes = SYSTEM_PREFIXES.map(|prefix| sysroot.join(&prefix[1..]));
        let mut dirs = prefixes.map(|prefix| layout::lib_dir(&prefix, self.target.arch).unwrap_or(prefix)).to_vec();
        if sysroot == Path::new("/") {
            let cached = tensorlink_inspect::loader::Loader::new(self.target.arch).cached("libtorch_cpu.so");
            dirs.extend(cached.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        }
        self.look_in("the system's folders", &dirs, None);
        Ok(())
    }

    /// Reads the install in each of `lib_dirs` that has one, and notes what came of it.
    fn look_in(&mut self, source: &str, lib_dirs: &[PathBuf], include_dir: Option<PathBuf>) {
        self.damage = None;
        let installs: Vec<_> = lib_dirs.iter().filter(|dir| layout::has_library(dir)).collect();
        if lib_dirs.is_empty() {
            self.tried.push(format!("{source}: names no folder"));
        } else if installs.is_empty() {
            let dirs: Vec<_> = lib_dirs.iter().take(6).map(|dir| dir.display().to_string()).collect();
            self.tried.push(format!(
                "{source}: none in {}{}",
                dirs.join(", "),
                if lib_dirs.len() > 6 { " and the rest" } else { "" }
            ));
        }
        for dir in installs {
            let real = dir.canonicalize().unwrap_or_else(|_| dir.clone());
            if self.seen.contains(&real) {
                continue;
            }
            self.seen.push(real);
            match Install::read(self.env, dir, self.include_dir.as_deref().or(include_dir.as_deref()), source) {
                Ok(install) => self.found.push(install),
                Err(error) => {
                    self.tried.push(format!("{source}: {}: {}", dir.display(), error.cause()));
                    if self.found.is_empty() {
                        self.rejected.push(format!("passed over the libtorch from {source}: {}", error.cause()));
                    }
                    self.damage = Some(error).filter(|error| !error.is_unfit());
                }
            }
        }
    }
}
