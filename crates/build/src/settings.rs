//! Reads the settings that the recipes for libtorch and TensorFlow share.

use crate::files::link_name;
use crate::link::extras::{Extras, Host};
use crate::{Env, Error, Result};
use std::fmt::Display;
use std::path::Path;
use tensorlink_locate::{Backend, Package, vars};
use tensorlink_symbols::Library;

pub(crate) const TORCH: Host =
    Host { library: &Library::TORCH, core: "c10", prefixes: &["libtorch", "libc10"], loader: "tl_library_load" };
pub(crate) const TENSORFLOW: Host =
    Host { library: &Library::TENSORFLOW, core: "tensorflow_framework", prefixes: &[], loader: "TF_LoadLibrary" };

/// Returns the plug-ins for one library. In a build that links both, a plug-in belongs to the library that it calls.
pub(crate) fn extras(env: &Env, package: &Package) -> Result<Extras> {
    let is_tensorflow = *package == Package::TENSORFLOW;
    let (host, other_host, other) = if is_tensorflow {
        (TENSORFLOW, TORCH, Package::TORCH.name)
    } else {
        (TORCH, TENSORFLOW, Package::TENSORFLOW.name)
    };
    let mut extras = Extras::from_env(env, &host)?;
    if ["CARGO_FEATURE_TORCH", "CARGO_FEATURE_TENSORFLOW"].iter().all(|feature| env.given(feature).is_some()) {
        let is_of_tensorflow =
            |name: &&[u8]| [&b"TF_"[..], b"TFE_", b"_ZN10tensorflow"].iter().any(|start| name.starts_with(start));
        extras.retain(|imports| imports.iter().any(is_of_tensorflow) == is_tensorflow);
    }
    let is_other_core = |name: &String| link_name(name.as_ref()) == other_host.core;
    if let Some(object) = extras.shared.iter().find(|object| object.needed().iter().any(is_other_core)) {
        return Err(Error::new(format_args!(
            "{} is a library for {other}, not for {}",
            object.path().display(),
            package.name
        ))
        .via(env.quote(vars::EXTRA_LIBS))
        .help(format_args!("turn on the feature `{other}` of tensorlink-sys, or leave the file out")));
    }
    Ok(extras)
}

/// Returns the backends that a setting lists for one library: bare names, and names such as `torch:cuda`.
/// The list is empty if the setting is unset or says `all`.
pub(crate) fn backends(env: &Env, setting: &str, package: &Package) -> Result<Vec<Backend>> {
    let (mut backends, mut has_all) = (Vec::new(), false);
    for word in env.list(setting)? {
        let (owner, name) = word.split_once(':').unwrap_or((package.name, &word));
        let (owner, found) = (Package::named(owner), Backend::named(name));
        let is_all = setting == vars::BACKENDS && name == "all";
        if owner.is_none() || (found.is_none() && !is_all) {
            let help = format!(
                "use any of {}; for one library alone, as in torch:cuda or tensorflow:cuda",
                names(Backend::ALL)
            );
            return Err(Error::new(format_args!("{setting} names an unknown backend, {word:?}")).help(help));
        }
        if owner.as_ref() == Some(package) {
            backends.extend(found);
            has_all |= is_all;
        }
    }
    Ok(if has_all { Vec::new() } else { backends })
}

/// Returns the error for a `required` backend that the install `found`, with its backends, lacks.
/// `other` is an install that has the backend, with its folder.
pub(crate) fn lacking(
    env: &Env,
    Package { title, setting, .. }: &Package,
    required: Backend,
    found: (&dyn Display, &[Backend]),
    other: Option<(&dyn Display, &Path)>,
) -> Error {
    let has = if let [_] = found.1 { "is a CPU-only build".to_owned() } else { format!("has only {}", names(found.1)) };
    let error = Error::new(format_args!("{required} is required, but this {title} {has}"))
        .with("found", found.0)
        .with("required", format_args!("by {}", env.quote(vars::REQUIRE)));
    match other {
        Some((other, dir)) => {
            error.with("also", other).help(format_args!("set {setting} to {} to use that one", dir.display()))
        }
        None => error.help(format_args!("install a {required} build of {title}, and set {setting} to its folder")),
    }
}

/// Joins the names of backends, as in `cpu,cuda`.
pub(crate) fn names(backends: &[Backend]) -> String {
    backends.iter().map(|backend| backend.name()).collect::<Vec<_>>().join(",")
}

/// Reads a list such as `cpu,cuda`, and skips the names that only a later release of this crate knows.
pub(crate) fn from_names(list: &str) -> Vec<Backend> {
    Backend::ALL.iter().copied().filter(|backend| list.split(',').any(|name| name == backend.name())).collect()
}
