//! Finds TensorFlow, and describes an install from its files.

use crate::cuda::Kernels;
use crate::search::{self, Choice, Findable, layout};
use crate::target::FORMATS;
use crate::{Backend, Env, Error, ErrorKind, Package, Result, Target, Version, files, text, vars};
use std::fmt;
use std::path::{Path, PathBuf};
use tensorlink_inspect::{Arch, Format, SharedObject};

const FRAMEWORK: &str = "libtensorflow_framework.";

/// A usable TensorFlow. It displays as `/usr/local/lib (2.18.0+cpu), from TENSORFLOW_DIR`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Install {
    /// The folder of the install's libraries.
    pub lib_dir: PathBuf,
    /// The folder of the install's headers, if it has any. The bindings need none.
    pub include_dir: Option<PathBuf>,
    /// The libraries that have the C API: the main one, and then `libtensorflow_framework` unless that is built in.
    pub libraries: Vec<PathBuf>,
    /// The setting or place that led to the install.
    pub source: String,
    /// TensorFlow's release.
    pub version: Version,
    /// The variant: `cpu`, `cuda` or `rocm`.
    pub variant: String,
    /// The backends that the install has kernels for.
    pub backends: Vec<Backend>,
}

impl Install {
    /// Returns the version with the variant, such as `2.22.0+cuda`.
    pub fn label(&self) -> String {
        format!("{}+{}", self.version, self.variant)
    }

    /// Returns the GPU architectures that the CUDA kernels were compiled for, if the install has such kernels.
    pub fn cuda_kernels(&self) -> Option<Kernels> {
        Kernels::of(&SharedObject::open_any(self.libraries.first()?).ok()?)
    }
}

/// Returns the release of CUDA that the TensorFlow in `lib_dir` was built with, if its headers or Python files state it.
pub fn cuda_release(lib_dir: &Path) -> Option<(u32, u32)> {
    let stated = |file: &str, before: &str| {
        let text = text::read(&lib_dir.join(file)).ok()?;
        let number = text.split_once(before)?.1.split(['"', '\'']).next()?;
        Version::parse(&format!("{number}.0")).map(Version::series)
    };
    stated("python/platform/build_info.py", "'cuda_version', '")
        .or_else(|| stated("include/third_party/gpus/cuda/cuda_config.h", "#define TF_CUDA_VERSION \""))
}

/// Returns the folders that may hold libraries which the TensorFlow in `lib_dir` needs or opens.
pub fn library_dirs(lib_dir: &Path) -> Vec<PathBuf> {
    // From CUDA 13 on, most packages share a folder such as `cu13`, which a torch in the same environment may have filled.
    let own = cuda_release(lib_dir).map(|(major, _)| major);
    let is_other = |package: &PathBuf| {
        files::name(package)
            .strip_prefix("cu")
            .and_then(|major| major.parse().ok())
            .is_some_and(|major| Some(major) != own)
    };
    let packages = files::entries(&lib_dir.with_file_name("nvidia")).into_iter().filter(|package| !is_other(package));
    let packages = packages.map(|package| package.join("lib"));
    [lib_dir.to_owned()].into_iter().chain(packages).filter(|dir| dir.is_dir()).collect()
}

/// Returns the TensorFlow that a build with this environment takes.
/// Fails if `TENSORFLOW_DIR` names no usable install, or with [`ErrorKind::NotFound`] if the search finds none.
pub fn choose(env: &Env) -> Result<Choice<Install>> {
    let Some(hint) = env.path(vars::TENSORFLOW_DIR)? else {
        let help = "run `python3 -m pip install tensorflow`, or set TENSORFLOW_DIR to the folder of an install";
        return search::first(env, None, help);
    };
    let lib_dir = Install::lib_dir(&hint, Target::from_env(env)?.arch).map_err(|reason| {
        Error::new(format_args!("TENSORFLOW_DIR does not name a TensorFlow: {} {reason}", hint.display()))
            .help("name the folder of its libraries, the prefix above that, or a Python environment with tensorflow")
    });
    let install = lib_dir.and_then(|lib_dir| Install::read(env, &lib_dir, None, vars::TENSORFLOW_DIR));
    let install = install.map_err(|error| error.via(env.describe(vars::TENSORFLOW_DIR)))?;
    Ok(Choice { install, warnings: Vec::new() })
}

impl Findable for Install {
    const PACKAGE: Package = Package::TENSORFLOW;

    fn lib_dir(hint: &Path, arch: Arch) -> std::result::Result<PathBuf, &'static str> {
        let dirs = layout::candidates(hint, arch, "libtensorflow/lib", "tensorflow");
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
        // The official pkg-config file names `include/tensorflow`, though `#include` lines start at `include`.
        let dirs = [hint.to_owned(), hint.join("include"), hint.with_file_name("")];
        dirs.iter().find(|dir| dir.join("tensorflow/c/c_api.h").is_file()).map(|dir| files::tidy(dir))
    }

    fn read(env: &Env, lib_dir: &Path, include_dir: Option<&Path>, source: &str) -> Result<Self> {
        let target = Target::from_env(env)?;
        target.check_system(lib_dir, |format| main_file(lib_dir, format).is_some())?;
        let usual = || layout::shared_library(lib_dir, "tensorflow", target.format);
        let main = target.open(&main_file(lib_dir, target.format).unwrap_or_else(usual))?;
        if !main.defines(b"TF_NewSession")? {
            return Err(Error::new(format_args!("{} does not have TensorFlow's C API", main.path().display()))
                .help("use the pip wheel, or a build of libtensorflow.so")
                .of_kind(ErrorKind::Unfit));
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

    /// tensorflow-sys unpacks into folders such as `libtensorflow-gpu-linux-x86_64-2.13.0`. GPU builds come first.
    fn downloads(env: &Env) -> Result<Option<(&'static str, Vec<PathBuf>)>> {
        let dir = env.path(vars::TF_RUST_DOWNLOAD_DIR)?;
        let mut unpacked = dir.as_deref().map(files::entries).unwrap_or_default();
        unpacked.retain(|path| files::name(path).starts_with("libtensorflow-") && path.is_dir());
        unpacked.sort_by_key(|path| {
            let name = files::name(path);
            std::cmp::Reverse((name.contains("-gpu-"), name.split('-').find_map(Version::parse)))
        });
        unpacked.extend(dir);
        Ok(Some((vars::TF_RUST_DOWNLOAD_DIR, unpacked)))
    }
}

impl fmt::Display for Install {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}), from {}", self.lib_dir.display(), self.label(), self.source)
    }
}

/// Returns the library that has sessions and kernels, under its name in the official archive or else in a wheel.
fn main_file(dir: &Path, format: Format) -> Option<PathBuf> {
    let others: &[&str] = match format {
        Format::Pe => &[],
        Format::MachO => &["libtensorflow.2.dylib", "libtensorflow_cc.2.dylib"],
        _ => &["libtensorflow.so.2", "libtensorflow_cc.so.2"],
    };
    let usual = layout::shared_library(dir, "tensorflow", format);
    [usual].into_iter().chain(others.iter().map(|name| dir.join(name))).find(|path| path.symlink_metadata().is_ok())
}

/// Reads the release from the code of `TF_Version`, or else from the file name, the headers or a `build-version` file.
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
