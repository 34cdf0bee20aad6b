//! One libtorch on disk, read from its files.

use super::{Backend, layout, metadata};
use crate::target::{FORMATS, Target};
use crate::{CxxSettings, Env, Error, Result, Shim, Version, files, vars};
use std::fmt;
use std::path::{Path, PathBuf};
use tensorlink_inspect::archive::Archive;
use tensorlink_inspect::{Arch, Format, SharedObject};

/// The oldest series that the shim compiles against.
pub(super) const OLDEST: (u32, u32) = (1, 13);
/// The newest series that has been tested.
pub(super) const NEWEST: (u32, u32) = (2, 16);
/// The first series whose own build, and so whose headers, use C++20.
const FIRST_CXX20: (u32, u32) = (2, 12);

/// A function of every libc10 that takes a `std::string`, so that its mangled name tells the string ABI.
const ABI_WITNESS: &[u8] = b"_ZN3c106detail14torchCheckFailEPKcS2_jRK";
/// `at::mps::is_available()`. MPS has no library of its own.
const MPS_WITNESS: &[u8] = b"_ZN2at3mps12is_availableEv";

/// A usable libtorch. It displays as `/opt/libtorch (2.13.0+cpu), from LIBTORCH`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Install {
    /// The folder of its libraries.
    pub lib_dir: PathBuf,
    /// The folder of its headers.
    pub include_dir: PathBuf,
    /// The setting or place that led to it.
    pub source: String,
    /// Its release.
    pub version: Version,
    /// `cpu`, `cu132`, `rocm6.4`, `xpu`; or `cuda` or `rocm` where no file gives the number.
    pub variant: String,
    /// Whether it has the C++11 `std::string`, as any but an older one for Linux has.
    pub cxx11_abi: bool,
    /// The architecture that it runs on.
    pub arch: Arch,
    /// The system that it runs on.
    pub format: Format,
    /// Whether it is linked from its archives, and not its shared libraries.
    pub is_static: bool,
    /// The backends that it has kernels for.
    pub backends: Vec<Backend>,
}

impl Install {
    /// Reads the install in `lib_dir`, with its own headers unless others are given.
    pub(super) fn read(env: &Env, lib_dir: &Path, include_dir: Option<&Path>, source: &str) -> Result<Self> {
        let target = Target::from_env(env)?;
        let is_static = is_static(env, &target, lib_dir)?;
        let file = |name: &str| library_file(lib_dir, name, target.format, is_static);
        let main = (!is_static).then(|| target.open(&file("torch_cpu"))).transpose()?;
        let own_headers = layout::own_include_dir(lib_dir);
        let include_dir = include_dir.or(own_headers.as_deref()).ok_or_else(|| {
            Error::new(format_args!("the libtorch in {} has no headers", lib_dir.display()))
                .with("missing", layout::root(lib_dir).join("include").join(layout::API_INCLUDE).display())
                .help("install its development package, or set LIBTORCH_INCLUDE to the headers of the same release")
        })?;
        let label = metadata::package_label(layout::root(lib_dir));
        let version = agreed_version(lib_dir, main.as_ref(), include_dir, own_headers.as_deref(), label.as_deref())?;
        if version.series() < OLDEST {
            return Err(Error::new(format_args!("libtorch {version} is too old"))
                .with("found", lib_dir.display())
                .help(format_args!("use {}.{} or later", OLDEST.0, OLDEST.1)));
        }

        // A backend that libtorch.so asks for is installed even if its file is gone: that is damage, not a CPU build.
        let listed = target.open(&file("torch")).map(|all| all.needed().to_vec()).unwrap_or_default();
        let has = |backend: &Backend| match backend.libraries().first().map(|name| file(name)) {
            Some(path) => {
                path.exists()
                    || listed.iter().any(|needed| files::name(needed.as_ref()).starts_with(files::name(&path)))
            }
            None => main.as_ref().is_some_and(|main| main.defines(MPS_WITNESS).unwrap_or(false)),
        };
        let backends: Vec<_> = Backend::ALL.into_iter().filter(has).collect();

        let c10 = file("c10");
        if !c10.exists() {
            return Err(missing_part(&c10, &file("torch_cpu")));
        }
        let cxx11_abi = if is_static {
            let archive = Archive::open(&c10)?;
            archive.arch().map_or(Ok(()), |arch| target.check(&c10, arch))?;
            is_cxx11_abi(&c10, archive.index()?.into_iter().find_map(|name| name.strip_prefix(ABI_WITNESS)))?
        } else {
            let c10 = target.open(&c10)?;
            check_not_debug(&c10)?;
            target.format != Format::Elf || has_cxx11_abi(&c10)?
        };
        Ok(Self {
            lib_dir: lib_dir.to_owned(),
            include_dir: include_dir.to_owned(),
            source: source.to_owned(),
            version,
            variant: variant(&backends, label.as_deref(), own_headers.as_deref()),
            cxx11_abi,
            arch: target.arch,
            format: target.format,
            is_static,
            backends,
        })
    }

    /// The folder that has its `lib` and `include`.
    pub fn root(&self) -> &Path {
        layout::root(&self.lib_dir)
    }

    /// Its version with its variant, such as `2.15.0+cu132`.
    pub fn label(&self) -> String {
        format!("{}+{}", self.version, self.variant)
    }

    /// What C++ must be compiled with to fit it.
    pub fn cxx_settings(&self) -> CxxSettings {
        cxx_settings(&self.include_dir, self.version, self.format, self.cxx11_abi)
    }

    /// A shim named `name` with its sources in `source_dir`, set up for this install.
    pub fn shim(&self, name: &str, source_dir: &Path) -> Shim {
        let untested = if self.version.series() > NEWEST { ", newer than any tested release" } else { "" };
        shim(name, source_dir, self.cxx_settings(), &self.lib_dir, format!("{self}{untested}"))
    }

    /// The file of one of its libraries, such as `c10`.
    pub(super) fn library(&self, name: &str) -> PathBuf {
        library_file(&self.lib_dir, name, self.format, self.is_static)
    }

    /// Whether inline code in its headers calls glog, as in distributions' builds.
    pub(super) fn uses_glog(&self) -> bool {
        metadata::has_option(&self.include_dir, "C10_USE_GLOG")
    }
}

impl fmt::Display for Install {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}), from {}", self.root().display(), self.label(), self.source)
    }
}

pub(super) fn cxx_settings(include_dir: &Path, version: Version, format: Format, cxx11_abi: bool) -> CxxSettings {
    let mut defines = match format {
        // As in libtorch's own build. Without the second, a mutex crashes with an older msvcp140.dll, as conda's may be.
        Format::Pe => vec!["NOMINMAX".to_owned(), "_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR".to_owned()],
        Format::MachO => Vec::new(),
        _ => vec![format!("_GLIBCXX_USE_CXX11_ABI={}", u8::from(cxx11_abi))],
    };
    if metadata::has_option(include_dir, "C10_USE_GLOG") {
        // glog 0.7 refuses to be included without this.
        defines.push("GLOG_USE_GLOG_EXPORT".to_owned());
    }
    CxxSettings {
        include_dirs: vec![include_dir.to_owned(), include_dir.join(layout::API_INCLUDE)],
        defines,
        standard: if version.series() >= FIRST_CXX20 { 20 } else { 17 },
        is_msvc: format == Format::Pe,
    }
}

/// A shim whose cached objects last as long as the install's main library and version header do.
pub(super) fn shim(name: &str, source_dir: &Path, cxx: CxxSettings, lib_dir: &Path, subject: String) -> Shim {
    let headers = cxx.include_dirs.iter().map(|dir| dir.join("torch/version.h"));
    let shared = FORMATS.map(|format| library_file(lib_dir, "torch_cpu", format, false));
    let libraries = shared.into_iter().chain([lib_dir.join("libtorch_cpu.a")]);
    let stamp = headers.chain(libraries).map(|path| files::stamp(&path)).collect();
    Shim::new(name, source_dir, cxx, subject, stamp)
}

fn library_file(lib_dir: &Path, name: &str, format: Format, is_static: bool) -> PathBuf {
    if is_static { lib_dir.join(format!("lib{name}.a")) } else { crate::layout::shared_library(lib_dir, name, format) }
}

/// Rust always links MSVC's release runtime, whose strings and containers have another layout than the debug one's.
fn check_not_debug(c10: &SharedObject) -> Result<()> {
    match c10.needed().iter().find(|name| name.eq_ignore_ascii_case("msvcp140d.dll")) {
        Some(runtime) => Err(Error::new("this is a Debug build of libtorch, with which a Rust program would crash")
            .with("found", format_args!("{}, which needs {runtime}", c10.path().display()))
            .help("use the Release build, in cargo's dev profile too")),
        None => Ok(()),
    }
}

/// Whether to link archives: as `LIBTORCH_STATIC` says, or else only if there is nothing else.
fn is_static(env: &Env, target: &Target, lib_dir: &Path) -> Result<bool> {
    target.check_system(lib_dir, |format| layout::has_library_for(lib_dir, format))?;
    let file = |is_static| library_file(lib_dir, "torch_cpu", target.format, is_static);
    let (has, wanted) = (|is_static| file(is_static).symlink_metadata().is_ok(), env.flag(vars::LIBTORCH_STATIC)?);
    if wanted.unwrap_or(!has(false)) {
        let instead = format!("use a shared build, with {}, and unset LIBTORCH_STATIC", files::name(&file(false)));
        target.require_linux("a static libtorch", &instead).map_err(Error::unfit)?;
    }
    match wanted {
        Some(wanted) if !has(wanted) => {
            let (asked, found) = if wanted { ("static", "shared libraries") } else { ("shared", "static archives") };
            Err(Error::new(format_args!("LIBTORCH_STATIC asks for a {asked} link, but this libtorch has only {found}"))
                .with("missing", file(wanted).display())
                .help(format_args!("unset LIBTORCH_STATIC, or set LIBTORCH to a {asked} build"))
                .unfit())
        }
        wanted => Ok(wanted.unwrap_or(!has(false))),
    }
}

pub(super) fn missing_part(file: &Path, needed_by: &Path) -> Error {
    Error::new(format_args!("{} is missing", files::name(file)))
        .with("needed", format_args!("by {}", needed_by.display()))
        .help("install libtorch again")
}

/// The release of the libraries, once it is clear that the headers are of the same one.
fn agreed_version(
    lib_dir: &Path,
    main: Option<&SharedObject>,
    include_dir: &Path,
    own_headers: Option<&Path>,
    label: Option<&str>,
) -> Result<Version> {
    let headers = metadata::header_version(include_dir).ok_or_else(|| {
        Error::new(format_args!("the headers in {} state no version", include_dir.display()))
            .help("install libtorch again; releases before 1.13 are not supported")
    })?;
    let mismatch = |libraries: &dyn fmt::Display| {
        Error::new("the headers and the libraries are from different installs of libtorch")
            .with("headers", format_args!("{} ({headers})", include_dir.display()))
            .with("library", format_args!("{} ({libraries})", lib_dir.display()))
            .help("set LIBTORCH to one whole install, and unset LIBTORCH_INCLUDE and LIBTORCH_LIB")
    };
    if let Some(own) = own_headers.and_then(metadata::header_version).filter(|own| *own != headers) {
        return Err(mismatch(&own));
    }
    // Only the series is compared from here on: Debian's 1.13.1 has headers that say 1.13.0.
    let packaged = label.and_then(Version::parse);
    let by_soname = main.and_then(|main| Version::parse(main.soname()?.strip_prefix("libtorch_cpu.so.")?));
    let stated = [by_soname, packaged, metadata::cmake_version(lib_dir)];
    if let Some(other) = stated.iter().flatten().find(|stated| stated.series() != headers.series()) {
        return Err(mismatch(other));
    }
    // Files beside a library prove nothing when it was copied over another, so its own strings are searched too.
    // The compiler flags are always among them, but only some headers record those. The version is so short that
    // it can be turned into code, as in the 2.7 wheel; so its absence counts only where nothing else speaks.
    let flags = metadata::build_string(include_dir, "CXX_FLAGS");
    let is_telling = flags.is_some() || stated.iter().all(Option::is_none);
    if let Some(main) = main.filter(|_| by_soname.is_none() && is_telling) {
        let traces = [Some(format!("{}.{}.", headers.major, headers.minor)), flags];
        let mut found = traces.iter().flatten().map(|trace| main.has_constant(trace.as_bytes()));
        if found.all(|found| matches!(found, Ok(false))) {
            return Err(mismatch(&format_args!("{} has no trace of that version", files::name(main.path()))));
        }
    }
    Ok(packaged.unwrap_or(headers))
}

pub(crate) fn variant(backends: &[Backend], label: Option<&str>, include_dir: Option<&Path>) -> String {
    let tag = |prefix| {
        label.and_then(|label| Some(label.split_once('+')?.1.to_owned())).filter(|tag| tag.starts_with(prefix))
    };
    let recorded = |name| metadata::build_string(include_dir?, name);
    match backends.get(1) {
        Some(Backend::Cuda) => tag("cu").or_else(|| Some(format!("cu{}", recorded("CUDA_VERSION")?.replace('.', "")))),
        Some(Backend::Rocm) => tag("rocm").or_else(|| Some(format!("rocm{}", recorded("ROCM_VERSION")?))),
        _ => None,
    }
    .unwrap_or_else(|| backends.get(1).unwrap_or(&Backend::Cpu).name().to_owned())
}

pub(crate) fn has_cxx11_abi(c10: &SharedObject) -> Result<bool> {
    is_cxx11_abi(c10.path(), c10.find_export(|export| export.name.strip_prefix(ABI_WITNESS))?)
}

fn is_cxx11_abi(c10: &Path, string_type: Option<&[u8]>) -> Result<bool> {
    match string_type {
        Some(b"Ss") => Ok(false),
        Some(mangled) if mangled.starts_with(b"NSt7__cxx11") => Ok(true),
        _ => Err(Error::new(format_args!("{} has neither of libstdc++'s string ABIs", c10.display()))
            .help("use a libtorch that was built with libstdc++; libc++ is not supported")),
    }
}
