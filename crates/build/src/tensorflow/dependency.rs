//! What `tensorlink-sys` hands to the build scripts of its direct dependents.

use super::{Backend, Install};
use crate::text::path_text;
use crate::{Directives, Env, Result, Version, backend};
use std::collections::BTreeSet;
use std::path::PathBuf;
use tensorlink_inspect::SharedObject;

/// The TensorFlow that `tensorlink-sys` links, read from `DEP_TENSORLINK_TENSORFLOW_*`.
///
/// ```no_run
/// use tensorlink_build::tensorflow::Dependency;
///
/// # fn main() -> tensorlink_build::Result<()> {
/// println!("cargo::rustc-check-cfg=cfg(has_payloads)");
/// if Dependency::from_cargo()?.is_some_and(|tensorflow| tensorflow.functions.contains("TF_ForEachPayload")) {
///     println!("cargo::rustc-cfg=has_payloads");
/// }
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Dependency {
    /// Its release.
    pub version: Version,
    /// `cpu`, `cuda` or `rocm`.
    pub variant: String,
    /// The folder of its libraries.
    pub lib_dir: PathBuf,
    /// The folder of its headers, if it has any.
    pub include_dir: Option<PathBuf>,
    /// The backends that it has kernels for.
    pub backends: Vec<Backend>,
    /// The functions of the C API that it exports.
    pub functions: BTreeSet<String>,
}

impl Dependency {
    /// Reads the environment of this build script. `None` when `tensorlink-sys`
    /// links no TensorFlow: on docs.rs, or without its feature `tensorflow`.
    pub fn from_cargo() -> Result<Option<Self>> {
        Self::from_env(&Env::process())
    }

    /// The same, for a given environment.
    pub fn from_env(env: &Env) -> Result<Option<Self>> {
        crate::cargo::require_metadata(env)?;
        let given = |key: &str| env.given(&format!("DEP_TENSORLINK_TENSORFLOW_{key}"));
        let value = |key| given(key).unwrap_or_default();
        Ok(Version::parse(value("VERSION")).map(|version| Self {
            version,
            variant: value("VARIANT").to_owned(),
            lib_dir: value("LIB_DIR").into(),
            include_dir: given("INCLUDE").map(PathBuf::from),
            backends: backend::from_names(value("BACKENDS")),
            functions: value("FUNCTIONS").split_terminator(',').map(str::to_owned).collect(),
        }))
    }

    pub(super) fn publish(install: &Install, directives: &mut Directives) -> Result<()> {
        directives.metadata("TENSORFLOW_VERSION", install.version);
        directives.metadata("TENSORFLOW_VARIANT", &install.variant);
        directives.metadata("TENSORFLOW_LIB_DIR", path_text(&install.lib_dir)?);
        if let Some(dir) = &install.include_dir {
            directives.metadata("TENSORFLOW_INCLUDE", path_text(dir)?);
        }
        directives.metadata("TENSORFLOW_BACKENDS", backend::names(&install.backends));
        directives.metadata("TENSORFLOW_FUNCTIONS", Vec::from_iter(functions(install)?).join(","));
        Ok(())
    }
}

fn functions(install: &Install) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for path in &install.libraries {
        SharedObject::open_any(path)?.find_export(|export| {
            if let [b'T', b'F', b'_' | b'E', ..] = export.name {
                names.insert(String::from_utf8_lossy(export.name).into_owned());
            } else if let Some([_, _, b'T', b'F', b'E', b'_', ..]) = export.name.strip_prefix(b"_ZN10tensorflow") {
                // DLPack's functions have C++ names: two digits of length, then the name.
                let text = String::from_utf8_lossy(&export.name["_ZN10tensorflow".len()..]);
                let name = text.get(..2).and_then(|digits| text.get(2..2 + digits.parse::<usize>().ok()?));
                names.extend(name.filter(|name| name.contains("DL")).map(str::to_owned));
            }
            None::<()>
        })?;
    }
    Ok(names)
}
