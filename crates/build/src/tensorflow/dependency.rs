//! Passes facts about TensorFlow from `tensorlink-sys` to the build scripts of its direct dependents.

use super::{Backend, Install};
use crate::cargo::path_text;
use crate::{Directives, Env, Result, Version, settings};
use std::collections::BTreeSet;
use std::path::PathBuf;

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
    /// TensorFlow's release.
    pub version: Version,
    /// The variant: `cpu`, `cuda` or `rocm`.
    pub variant: String,
    /// The folder of the install's libraries.
    pub lib_dir: PathBuf,
    /// The folder of the install's headers, if it has any.
    pub include_dir: Option<PathBuf>,
    /// The backends that the install has kernels for.
    pub backends: Vec<Backend>,
    /// The functions of the C API that the install exports.
    pub functions: BTreeSet<String>,
}

impl Dependency {
    /// Reads the environment of this build script. Returns `None` on docs.rs, without the feature `tensorflow`, and if
    /// no TensorFlow was found. Fails unless this crate depends directly on `tensorlink-sys`.
    pub fn from_cargo() -> Result<Option<Self>> {
        Self::from_env(&Env::process())
    }

    /// Reads `env` as [`from_cargo`](Self::from_cargo) reads the environment of this build script.
    pub fn from_env(env: &Env) -> Result<Option<Self>> {
        crate::cargo::require_metadata(env)?;
        let given = |key: &str| env.given(&format!("DEP_TENSORLINK_TENSORFLOW_{key}"));
        let value = |key| given(key).unwrap_or_default();
        Ok(Version::parse(value("VERSION")).map(|version| Self {
            version,
            variant: value("VARIANT").to_owned(),
            lib_dir: value("LIB_DIR").into(),
            include_dir: given("INCLUDE").map(PathBuf::from),
            backends: settings::from_names(value("BACKENDS")),
            functions: value("FUNCTIONS").split_terminator(',').map(str::to_owned).collect(),
        }))
    }

    pub(super) fn publish(install: &Install, functions: &[String], directives: &mut Directives) -> Result<()> {
        directives.metadata("TENSORFLOW_VERSION", install.version);
        directives.metadata("TENSORFLOW_VARIANT", &install.variant);
        directives.metadata("TENSORFLOW_LIB_DIR", path_text(&install.lib_dir)?);
        if let Some(dir) = &install.include_dir {
            directives.metadata("TENSORFLOW_INCLUDE", path_text(dir)?);
        }
        directives.metadata("TENSORFLOW_BACKENDS", settings::names(&install.backends));
        directives.metadata("TENSORFLOW_FUNCTIONS", functions.join(","));
        Ok(())
    }
}
