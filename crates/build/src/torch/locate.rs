//! The order in which libtorch is looked for.

use super::{Install, layout};
use crate::search::{Candidate, Choice, Library, Place, Search, python_on_path};
use crate::target::Target;
use crate::{Env, Error, Result, vars};
use std::path::{Path, PathBuf};
use tensorlink_inspect::Arch;

/// Where to look when no setting says, in order.
pub(crate) fn places<L: Library>() -> [Place<L>; 8] {
    [
        |search| search.pkg_config(),
        |search| search.environment(vars::VIRTUAL_ENV),
        |search| search.environment(vars::CONDA_PREFIX),
        |search| search.python(),
        |search| search.library_path(),
        |search| search.system(),
        |search| search.beside_program(),
        |search| search.fetched(),
    ]
}

/// The libtorch that a build with this environment takes.
pub fn locate(env: &Env) -> Result<Install> {
    Ok(choose(env)?.install)
}

pub(super) fn choose(env: &Env) -> Result<Choice<Install>> {
    let target = Target::from_env(env)?;
    // Read here, so that a bad value is an error and not a reason to pass over each install.
    let wants_static = env.flag(vars::LIBTORCH_STATIC)? == Some(true);
    let headers = env.path(vars::LIBTORCH_INCLUDE)?;
    if let Some(choice) = explicit(env, &target, headers.as_deref())? {
        return Ok(choice);
    }
    let headers = headers.map(|hint| named_headers(env, &target, vars::LIBTORCH_INCLUDE, &hint)).transpose()?;
    let help = match wants_static {
        true => "set LIBTORCH to an install with archives, or build one with the feature `source`",
        false => "run `python3 -m pip install torch`, or set LIBTORCH to the folder of an install",
    };
    Search::new(env, headers)?.first(&places(), "LIBTORCH, LIBTORCH_LIB, LIBTORCH_USE_PYTORCH", help)
}

/// The install that is built from `LIBTORCH_SOURCE`, if that is set. It outranks every other setting.
#[cfg(feature = "source")]
pub(super) fn from_source(env: &Env) -> Result<Option<Choice<Install>>> {
    let Some(prefix) = super::build_source(env)? else { return Ok(None) };
    let lib_dir = layout::lib_dir(&prefix, Target::from_env(env)?.arch).map_err(|reason| {
        Error::new(format_args!("the build from source ended well, but {} {reason}", prefix.display()))
            .help("check LIBTORCH_CMAKE_ARGS")
    })?;
    Ok(Some(Choice { install: Install::read(env, &lib_dir, None, vars::LIBTORCH_SOURCE)?, warnings: Vec::new() }))
}

#[cfg(not(feature = "source"))]
pub(super) fn from_source(env: &Env) -> Result<Option<Choice<Install>>> {
    match env.text(vars::LIBTORCH_SOURCE)? {
        None => Ok(None),
        Some(_) => Err(Error::new("LIBTORCH_SOURCE is set, but the feature `source` is off")
            .help("turn on that feature of tensorlink-sys, or unset LIBTORCH_SOURCE")),
    }
}

/// Every install that needs no setting, for advice in messages.
pub(super) fn detected(env: &Env) -> Result<Vec<Install>> {
    Ok(Search::new(env, None)?.all(&[], &places(), &[]).into_iter().filter_map(|found| found.install.ok()).collect())
}

/// Every install that a setting names or the search would reach, in that order, and then those at or near `others`.
pub fn candidates(env: &Env, others: &[(&str, PathBuf)]) -> Result<Vec<Candidate<Install>>> {
    Ok(Search::new(env, None)?.all(&[vars::LIBTORCH_LIB, vars::LIBTORCH], &places(), others))
}

/// The install that the user's settings name. One that is unusable is an error, never a reason to look on.
fn explicit(env: &Env, target: &Target, headers: Option<&Path>) -> Result<Option<Choice<Install>>> {
    let (root, libraries) = (env.path(vars::LIBTORCH)?, env.path(vars::LIBTORCH_LIB)?);
    // As in torch-sys, this setting outranks the others.
    if env.flag(vars::LIBTORCH_USE_PYTORCH)? == Some(true) {
        let unusable = |reason: String| {
            Error::new("LIBTORCH_USE_PYTORCH is set, but Python has no torch")
                .with("tried", reason)
                .help("run `python3 -m pip install torch`, or activate the environment that has it")
        };
        let (python, package) = python_on_path(env, "torch").map_err(unusable)?;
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

pub(super) fn named_headers(env: &Env, target: &Target, setting: &str, hint: &Path) -> Result<PathBuf> {
    layout::include_dir(hint, target.arch).ok_or_else(|| {
        Error::new(format_args!("{setting} does not name libtorch's headers: {} has none", hint.display()))
            .with("from", env.describe(setting))
            .help("name the include folder, or the folder above it")
    })
}

impl Library for Install {
    const NAME: &str = "libtorch";
    const SETTING: &str = vars::LIBTORCH;
    const PYTHON_PACKAGE: &str = "torch";
    const PKG_CONFIG: &[&str] = &["libtorch", "torch"];
    const MAIN_FILE: &str = "libtorch_cpu.so";

    fn lib_dir(hint: &Path, arch: Arch) -> std::result::Result<PathBuf, &'static str> {
        layout::lib_dir(hint, arch)
    }

    fn is_in(dir: &Path) -> bool {
        layout::has_library(dir)
    }

    fn include_dir(hint: &Path, arch: Arch) -> Option<PathBuf> {
        layout::include_dir(hint, arch)
    }

    fn read(env: &Env, lib_dir: &Path, include_dir: Option<&Path>, source: &str) -> Result<Self> {
        Install::read(env, lib_dir, include_dir, source)
    }

    fn folder(&self) -> &Path {
        self.root()
    }
}
