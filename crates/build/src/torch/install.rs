//! A located libtorch, with the settings for compiling C++ against it.

use super::{Backend, BuiltWith};
use crate::{Arch, CxxSettings, Env, Format, Result, Version};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use tensorlink_locate::torch::{self, API_INCLUDE, Libraries, library_file};

/// The newest series that has been tested.
pub(super) const NEWEST: (u32, u32) = (2, 16);
/// The first series whose own build, and so whose headers, use C++20.
const FIRST_CXX20: (u32, u32) = (2, 12);

/// A usable libtorch. It displays as `/opt/libtorch (2.13.0+cpu), from LIBTORCH`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Install {
    /// The folder of the install's libraries.
    pub lib_dir: PathBuf,
    /// The folder of the install's headers.
    pub include_dir: PathBuf,
    /// The setting or place that led to the install.
    pub source: String,
    /// libtorch's release.
    pub version: Version,
    /// The variant, such as `cpu`, `cu132`, `rocm6.4` or `xpu`. It is `cuda` or `rocm` if no file states the number.
    pub variant: String,
    /// Whether the install uses the C++11 `std::string`. Only older builds for Linux do not.
    pub cxx11_abi: bool,
    /// The architecture that the install runs on.
    pub arch: Arch,
    /// The system that the install runs on.
    pub format: Format,
    /// Whether a build links the install's static archives, and not its shared libraries.
    pub is_static: bool,
    /// The backends that the install has kernels for.
    pub backends: Vec<Backend>,
    built_with: OnceLock<BuiltWith>,
}

/// Returns the libtorch that a build with this environment takes. Fails if a setting is wrong or none is found.
pub fn locate(env: &Env) -> Result<Install> {
    Ok(torch::choose(env)?.install.into())
}

impl From<torch::Install> for Install {
    fn from(torch::Install { libraries, include_dir, version, source, target, .. }: torch::Install) -> Self {
        let Libraries { lib_dir, main, variant, cxx11_abi, backends, .. } = libraries;
        let (arch, format, is_static) = (target.arch, target.format, main.is_none());
        let built_with = OnceLock::new();
        Self {
            lib_dir,
            include_dir,
            source,
            version,
            variant,
            cxx11_abi,
            arch,
            format,
            is_static,
            backends,
            built_with,
        }
    }
}

impl Install {
    /// Returns the folder that has the install's `lib` and `include`.
    pub fn root(&self) -> &Path {
        tensorlink_locate::search::root(&self.lib_dir)
    }

    /// Returns the version with the variant, such as `2.15.0+cu132`.
    pub fn label(&self) -> String {
        format!("{}+{}", self.version, self.variant)
    }

    /// Returns how a static install was built. What cannot be read is left empty.
    pub fn built_with(&self) -> &BuiltWith {
        self.built_with.get_or_init(|| BuiltWith::read(self))
    }

    /// Returns the options with which C++ code must be compiled to fit the install.
    pub fn cxx_settings(&self) -> CxxSettings {
        let settings = cxx_settings(&self.include_dir, self.version, self.format, self.cxx11_abi);
        CxxSettings { compiler: self.needed_compiler().map(str::to_owned), ..settings }
    }

    /// Returns the only kind of compiler whose code fits the install's archives.
    ///
    /// On x86-64, a function that clang optimised relies on its caller to widen an argument of one byte, such as a
    /// `ScalarType`, and GCC does not always do so. Calls go both ways, since a link keeps one copy of an inline function.
    fn needed_compiler(&self) -> Option<&'static str> {
        if !self.is_static || Arch::from_triple("x86_64") != Some(self.arch) {
            return None;
        }
        let built = self.built_with();
        if built.is_by_gcc()? {
            return Some("g++");
        }
        (built.build_type.as_deref() != Some("Debug")).then_some("clang++")
    }

    /// Returns the file of one of the install's libraries, such as `c10`.
    pub(super) fn library(&self, name: &str) -> PathBuf {
        library_file(&self.lib_dir, name, self.format, self.is_static)
    }
}

impl fmt::Display for Install {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}), from {}", self.root().display(), self.label(), self.source)
    }
}

pub(super) fn cxx_settings(include_dir: &Path, version: Version, format: Format, cxx11_abi: bool) -> CxxSettings {
    let mut defines = match format {
        // libtorch's own build sets both. Without the second, a mutex crashes with an older msvcp140.dll, such as conda's.
        Format::Pe => vec!["NOMINMAX".to_owned(), "_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR".to_owned()],
        Format::MachO => Vec::new(),
        _ => vec![format!("_GLIBCXX_USE_CXX11_ABI={}", u8::from(cxx11_abi))],
    };
    if torch::uses_glog(include_dir) {
        // glog 0.7 refuses to be included without this.
        defines.push("GLOG_USE_GLOG_EXPORT".to_owned());
    }
    CxxSettings {
        include_dirs: vec![include_dir.to_owned(), include_dir.join(API_INCLUDE)],
        defines,
        standard: if version.series() >= FIRST_CXX20 { 20 } else { 17 },
        is_msvc: format == Format::Pe,
        compiler: None,
    }
}
