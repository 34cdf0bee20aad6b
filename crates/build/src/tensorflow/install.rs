//! One TensorFlow on disk, read from its files.

use super::Backend;
use crate::search::Library;
use crate::target::{FORMATS, Target};
use crate::{Env, Error, Result, Version, files, layout, text, vars};
use std::fmt;
use std::path::{Path, PathBuf};
use tensorlink_inspect::{Arch, Format, SharedObject};

/// The oldest and the newest series that have been tested.
pub(super) const TESTED: [(u32, u32); 2] = [(2, 12), (2, 22)];
const FRAMEWORK: &str = "libtensorflow_framework.";

/// A usable TensorFlow. It displays as `/usr/local/lib (2.18.0+cpu), from TENSORFLOW_DIR`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Install {
    /// The folder of its libraries.
    pub lib_dir: PathBuf,
    /// The folder of its headers, if it has any. The bindings need none.
    pub include_dir: Option<PathBuf>,
    /// The libraries that have its C API: the main one, then the framework unless that is built in.
    pub libraries: Vec<PathBuf>,
    /// The setting or place that led to it.
    pub source: String,
    /// Its release.
    pub version: Version,
    /// `cpu`, `cuda` or `rocm`.
    pub variant: String,
    /// The backends that it has kernels for.
    pub backends: Vec<Backend>,
}

impl Install {
    /// Its version with its variant, such as `2.22.0+cuda`.
    pub fn label(&self) -> String {
        format!("{}+{}", self.version, self.variant)
    }
}

impl Library for Install {
    const NAME: &str = "TensorFlow";
    const SETTING: &str = vars::TENSORFLOW_DIR;
    const PYTHON_PACKAGE: &str = "tensorflow";
    const PKG_CONFIG: &[&str] = &["tensorflow"];
    const MAIN_FILE: &str = "libtensorflow.so.2";

    fn lib_dir(hint: &Path, arch: Arch) -> std::result::Result<PathBuf, &'static str> {
        let dirs = candidates(hint, arch);
        let has = |start: &str| {
            dirs.iter().flat_map(|dir| files::entries(dir)).any(|file| files::name(&file).starts_with(start))
        };
        dirs.iter().find(|dir| Self::is_in(dir)).cloned().ok_or_else(|| match () {
            () if !hint.exists() => "does not exist",
            () if [".gz", ".zip", ".whl"].iter().any(|end| files::name(hint).ends_with(end)) && hint.is_file() => {
                "is an archive that must be unpacked first"
            }
            () if dirs.iter().any(|dir| dir.join("python/_pywrap_tensorflow_common.dll").exists()) => {
                "has the wheel for Windows, which only Python can use; take the libtensorflow zip"
            }
            () if has(FRAMEWORK) => "has only libtensorflow_framework, as wheels before 2.12 do",
            () => "has no libtensorflow.so or libtensorflow_cc.so.2, nor such a dylib or DLL",
        })
    }

    fn is_in(dir: &Path) -> bool {
        FORMATS.iter().any(|format| main_file(dir, *format).is_some())
    }

    fn include_dir(hint: &Path, _: Arch) -> Option<PathBuf> {
        // The classic pkg-config file names the folder `tensorflow` below the one that includes start from.
        let dirs = [hint.to_owned(), hint.join("include"), hint.with_file_name("")];
        dirs.iter().find(|dir| dir.join("tensorflow/c/c_api.h").is_file()).map(|dir| crate::env::tidy(dir))
    }

    fn read(env: &Env, lib_dir: &Path, include_dir: Option<&Path>, source: &str) -> Result<Self> {
        let target = Target::from_env(env)?;
        target.check_system(lib_dir, |format| main_file(lib_dir, format).is_some())?;
        let usual = || layout::shared_library(lib_dir, "tensorflow", target.format);
        let main = target.open(&main_file(lib_dir, target.format).unwrap_or_else(usual))?;
        if !main.defines(b"TF_NewSession")? {
            return Err(Error::new(format_args!("{} does not have TensorFlow's C API", main.path().display()))
                .help("use the pip wheel, or a build of libtensorflow.so")
                .unfit());
        }
        let mut needed = main.needed().iter().map(|name| files::name(name.as_ref()));
        let framework = needed.find(|name| name.starts_with(FRAMEWORK)).map(|name| lib_dir.join(name));
        if let Some(missing) = framework.as_ref().filter(|path| !path.exists()) {
            return Err(Error::new(format_args!("{} is missing", missing.display()))
                .with("needed", format_args!("by {}", main.path().display()))
                .help("install TensorFlow again"));
        }
        let own_headers =
            || [lib_dir, layout::root(lib_dir)].into_iter().find_map(|dir| Self::include_dir(dir, target.arch));
        let include_dir = include_dir.map(Path::to_owned).or_else(own_headers);
        // PE cuts the names of sections at eight letters.
        let gpu = [(".nv_fatbin", Backend::Cuda), (".nv_fatb", Backend::Cuda), (".hip_fatbin", Backend::Rocm)]
            .into_iter()
            .find_map(|(section, backend)| main.has_section(section).ok()?.then_some(backend));
        Ok(Self {
            lib_dir: lib_dir.to_owned(),
            version: version(&main, include_dir.as_deref())?,
            include_dir,
            libraries: [main.path().to_owned()].into_iter().chain(framework).collect(),
            source: source.to_owned(),
            variant: gpu.unwrap_or(Backend::Cpu).name().to_owned(),
            backends: [Backend::Cpu].into_iter().chain(gpu).collect(),
        })
    }

    fn folder(&self) -> &Path {
        &self.lib_dir
    }
}

impl fmt::Display for Install {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}), from {}", self.lib_dir.display(), self.label(), self.source)
    }
}

fn candidates(hint: &Path, arch: Arch) -> Vec<PathBuf> {
    layout::candidates(hint, arch, "libtensorflow/lib", "tensorflow")
}

/// The library with sessions and kernels: in the classic layout, and then in a wheel.
fn main_file(dir: &Path, format: Format) -> Option<PathBuf> {
    let others: &[&str] = match format {
        Format::Pe => &[],
        Format::MachO => &["libtensorflow.2.dylib", "libtensorflow_cc.2.dylib"],
        _ => &["libtensorflow.so.2", "libtensorflow_cc.so.2"],
    };
    let usual = layout::shared_library(dir, "tensorflow", format);
    [usual].into_iter().chain(others.iter().map(|name| dir.join(name))).find(|path| path.symlink_metadata().is_ok())
}

/// What `TF_Version` returns; or, where that cannot be read, what the file's name, the headers or a `build-version` say.
fn version(main: &SharedObject, include_dir: Option<&Path>) -> Result<Version> {
    let returned = main.returned_string(b"TF_Version")?.and_then(|text| Version::parse(str::from_utf8(text).ok()?));
    let by_name =
        || Version::parse(files::name(&main.path().canonicalize().ok()?).split_once('.')?.1.trim_start_matches("so."));
    let by_headers = || {
        let dir = include_dir?.join("tensorflow/core/public");
        let text: String =
            ["release_version.h", "version.h"].iter().filter_map(|file| text::read(&dir.join(file)).ok()).collect();
        let number = |part| {
            let start = format!("#define TF_{part}_VERSION ");
            text.lines().find_map(|line| line.strip_prefix(&start)?.trim().parse().ok())
        };
        Some(Version::new(number("MAJOR")?, number("MINOR")?, number("PATCH")?))
    };
    let note = layout::root(main.path().parent().unwrap_or(main.path())).join("build-version");
    let by_note = || Version::parse(text::unquote(&text::read(&note).ok()?));
    returned.or_else(by_name).or_else(by_headers).or_else(by_note).ok_or_else(|| {
        Error::new(format_args!("cannot tell the release of {}", main.path().display()))
            .help(format_args!("write that, as in 2.18.0, into {}", note.display()))
    })
}
