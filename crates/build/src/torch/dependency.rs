//! Passes facts about libtorch from `tensorlink-sys` to the build scripts of its direct dependents.

use super::{Backend, Recipe};
use crate::cargo::path_text;
use crate::{CxxSettings, Directives, Env, Error, Result, Version, settings};
use std::path::PathBuf;

/// The libtorch that `tensorlink-sys` links, read from `DEP_TENSORLINK_TORCH_*`.
///
/// ```no_run
/// use tensorlink_build::{cc, torch::Dependency};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// if let Some(torch) = Dependency::from_cargo()? {
///     torch.cxx.configure(&mut cc::Build::new()).file("src/ops.cpp").try_compile("ops")?;
/// }
/// # Ok(()) }
/// ```
///
/// Nothing more needs linking: the symbols come through `tensorlink-sys`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Dependency {
    /// libtorch's release.
    pub version: Version,
    /// The variant, such as `cpu` or `cu132`.
    pub variant: String,
    /// The folder of the install's libraries.
    pub lib_dir: PathBuf,
    /// Whether the install uses the C++11 `std::string`.
    pub cxx11_abi: bool,
    /// Whether the install is linked from static archives.
    pub is_static: bool,
    /// The backends that are linked.
    pub backends: Vec<Backend>,
    /// The options with which C++ code must be compiled.
    pub cxx: CxxSettings,
}

impl Dependency {
    /// Reads the environment of this build script. Returns `None` on docs.rs, without the feature `torch`, and if no
    /// libtorch was found. Fails unless this crate depends directly on `tensorlink-sys`.
    pub fn from_cargo() -> Result<Option<Self>> {
        Self::from_env(&Env::process())
    }

    /// Reads `env` as [`from_cargo`](Self::from_cargo) reads the environment of this build script.
    pub fn from_env(env: &Env) -> Result<Option<Self>> {
        crate::cargo::require_metadata(env)?;
        let value = |key: &str| env.given(&format!("DEP_TENSORLINK_TORCH_{key}")).unwrap_or_default();
        let Some(version) = Version::parse(value("VERSION")) else { return Ok(None) };
        let standard = value("CXX_STANDARD")
            .parse()
            .map_err(|_| Error::new("DEP_TENSORLINK_TORCH_CXX_STANDARD is not a number"))?;
        Ok(Some(Self {
            version,
            variant: value("VARIANT").to_owned(),
            lib_dir: value("LIB_DIR").into(),
            cxx11_abi: value("CXX11_ABI") == "1",
            is_static: value("STATIC") == "1",
            backends: settings::from_names(value("BACKENDS")),
            cxx: CxxSettings {
                include_dirs: std::env::split_paths(value("INCLUDE")).collect(),
                defines: value("DEFINES").split_whitespace().map(str::to_owned).collect(),
                standard,
                is_msvc: env.given("TARGET").is_some_and(|triple| triple.ends_with("-msvc")),
                compiler: env.given("DEP_TENSORLINK_TORCH_CXX_COMPILER").map(str::to_owned),
            },
        }))
    }

    pub(super) fn publish(recipe: &Recipe, directives: &mut Directives) -> Result<()> {
        let (install, cxx) = (&recipe.install, recipe.install.cxx_settings());
        let include = std::env::join_paths(&cxx.include_dirs).map(PathBuf::from).map_err(|_| {
            Error::new("a colon in the path of libtorch's headers would split it for dependent crates")
                .with("path", install.include_dir.display())
                .help("rename the folder, or name a symbolic link to it")
        })?;
        directives.metadata("TORCH_VERSION", install.version);
        directives.metadata("TORCH_VARIANT", &install.variant);
        directives.metadata("TORCH_LIB_DIR", path_text(&install.lib_dir)?);
        directives.metadata("TORCH_CXX11_ABI", u8::from(install.cxx11_abi));
        directives.metadata("TORCH_STATIC", u8::from(install.is_static));
        directives.metadata("TORCH_STATIC_GROUPS", recipe.static_groups.join(","));
        directives.metadata("TORCH_BACKENDS", settings::names(&recipe.backends));
        directives.metadata("TORCH_INCLUDE", path_text(&include)?);
        directives.metadata("TORCH_DEFINES", cxx.defines.join(" "));
        directives.metadata("TORCH_CXX_STANDARD", cxx.standard);
        if let Some(compiler) = cxx.compiler {
            directives.metadata("TORCH_CXX_COMPILER", compiler);
        }
        Ok(())
    }
}
