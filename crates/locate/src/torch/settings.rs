//! Applies the settings by which a user names a libtorch for a build.

use super::{Install, layout};
use crate::search::{self, Choice, Findable, tool};
use crate::{Env, Error, Package, Result, Target, vars};
use std::path::{Path, PathBuf};

/// Returns the libtorch that a build with this environment takes. Fails if a setting names no usable install, or with
/// [`ErrorKind::NotFound`](crate::ErrorKind::NotFound) if none is set and the search finds none.
pub fn choose(env: &Env) -> Result<Choice<Install>> {
    let target = Target::from_env(env)?;
    // This setting is read first, so that a bad value is an error and not a reason to pass over each install.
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
    search::first(env, headers, help)
}

/// Returns the install that the user's settings name. An unusable one is an error, and never a reason to search on.
fn explicit(env: &Env, target: &Target, headers: Option<&Path>) -> Result<Option<Choice<Install>>> {
    let mut named = Vec::new();
    for setting in Package::TORCH.folder_settings {
        named.extend(env.path(setting)?.map(|dir| (*setting, dir)));
    }
    // As in torch-sys, this setting outranks the others.
    if env.flag(vars::LIBTORCH_USE_PYTORCH)? == Some(true) {
        let ignored = named.iter().rev().map(|(setting, _)| *setting).chain(headers.map(|_| vars::LIBTORCH_INCLUDE));
        let warnings = ignored.map(|name| format!("{name} is ignored, because LIBTORCH_USE_PYTORCH is set")).collect();
        return Ok(Some(Choice { install: from_python(env, target)?, warnings }));
    }
    let [(setting, hint), outranked @ ..] = &named[..] else { return Ok(None) };
    let lib_dir = layout::lib_dir(hint, target.arch).map_err(|reason| {
        Error::new(format_args!("{setting} does not name a libtorch: {} {reason}", hint.display()))
            .with("from", env.describe(setting))
            .help("name the folder that has libtorch's lib and include, or a Python environment with torch")
    })?;
    // Where LIBTORCH_LIB names the libraries, LIBTORCH still names the headers.
    let outranked = outranked.first().map(|(setting, dir)| (*setting, dir.as_path()));
    let headers = headers.map(|hint| (vars::LIBTORCH_INCLUDE, hint)).or(outranked);
    let include_dir = headers.map(|(setting, hint)| named_headers(env, target, setting, hint)).transpose()?;
    let install = Install::read(env, &lib_dir, include_dir.as_deref(), setting);
    Ok(Some(Choice { install: install.map_err(|error| error.via(env.describe(setting)))?, warnings: Vec::new() }))
}

fn from_python(env: &Env, target: &Target) -> Result<Install> {
    let unusable = |reason: String| {
        Error::new("LIBTORCH_USE_PYTORCH is set, but Python has no torch")
            .with("tried", reason)
            .help("run `python3 -m pip install torch`, or activate the environment that has it")
    };
    let (python, package) = tool::python_on_path(env, "torch").map_err(unusable)?;
    let lib_dir =
        layout::lib_dir(&package, target.arch).map_err(|why| unusable(format!("{} {why}", package.display())))?;
    Install::read(env, &lib_dir, None, &format!("{} ({})", vars::LIBTORCH_USE_PYTORCH, python.display()))
}

pub(super) fn named_headers(env: &Env, target: &Target, setting: &str, hint: &Path) -> Result<PathBuf> {
    layout::include_dir(hint, target.arch).ok_or_else(|| {
        Error::new(format_args!("{setting} does not name libtorch's headers: {} has none", hint.display()))
            .with("from", env.describe(setting))
            .help("name the include folder, or the folder above it")
    })
}
