//! A libtorch that a program can be built against: libraries, and headers of the same release.

use super::{Libraries, layout, libraries, metadata};
use crate::search::Findable;
use crate::{Env, Error, ErrorKind, Package, Result, Target, Version, files, vars};
use std::fmt;
use std::path::{Path, PathBuf};
use tensorlink_inspect::Arch;

/// The oldest series that the shim compiles against.
pub(super) const OLDEST: (u32, u32) = (1, 13);

/// A libtorch that a program can be built against.
#[derive(Debug)]
#[non_exhaustive]
pub struct Install {
    /// The libraries that a build links.
    pub libraries: Libraries,
    /// The folder of the headers.
    pub include_dir: PathBuf,
    /// The release that the libraries and the headers agree on.
    pub version: Version,
    /// The setting or place that led to the install.
    pub source: String,
    /// The platform that the install is for.
    pub target: Target,
}

impl Findable for Install {
    const PACKAGE: Package = Package::TORCH;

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
        let target = Target::from_env(env)?;
        let is_static = is_static(env, &target, lib_dir)?;
        // If libtorch.so needs a backend whose file is gone, the install is damaged, and must not pass for a CPU build.
        let file = |name: &str| layout::library_file(lib_dir, name, target.format, is_static);
        let expected = target.open(&file("torch")).map(|all| all.needed().to_vec()).unwrap_or_default();
        let libraries = Libraries::open(&target, &file, lib_dir, &expected)?;
        let own_headers = layout::own_include_dir(lib_dir);
        let include_dir = include_dir.or(own_headers.as_deref()).ok_or_else(|| {
            Error::new(format_args!("the libtorch in {} has no headers", lib_dir.display()))
                .with("missing", layout::root(lib_dir).join("include").join(layout::API_INCLUDE).display())
                .help("install its development package, or set LIBTORCH_INCLUDE to the headers of the same release")
                .of_kind(ErrorKind::Insufficient)
        })?;
        let version = agreed_version(&libraries, include_dir, own_headers.as_deref())?;
        if version.series() < OLDEST {
            return Err(Error::new(format_args!("libtorch {version} is too old"))
                .with("found", lib_dir.display())
                .help(format_args!("use {}.{} or later", OLDEST.0, OLDEST.1))
                .of_kind(ErrorKind::Insufficient));
        }
        Ok(Self { libraries, include_dir: include_dir.to_owned(), version, source: source.to_owned(), target })
    }
}

/// Returns whether to link static archives. Unless `LIBTORCH_STATIC` decides, shared libraries are preferred.
fn is_static(env: &Env, target: &Target, lib_dir: &Path) -> Result<bool> {
    target.check_system(lib_dir, |format| layout::has_library_for(lib_dir, format))?;
    let file = |is_static| layout::library_file(lib_dir, "torch_cpu", target.format, is_static);
    let (has, wanted) = (|is_static| file(is_static).symlink_metadata().is_ok(), env.flag(vars::LIBTORCH_STATIC)?);
    if wanted.unwrap_or(!has(false)) {
        let instead = format!("use a shared build, with {}, and unset LIBTORCH_STATIC", files::name(&file(false)));
        target.require_linux("a static libtorch", &instead).map_err(|error| error.of_kind(ErrorKind::Unfit))?;
    }
    match wanted {
        Some(wanted) if !has(wanted) => {
            let (asked, found) = if wanted { ("static", "shared libraries") } else { ("shared", "static archives") };
            Err(Error::new(format_args!("LIBTORCH_STATIC asks for a {asked} link, but this libtorch has only {found}"))
                .with("missing", file(wanted).display())
                .help(format_args!("unset LIBTORCH_STATIC, or set LIBTORCH to a {asked} build"))
                .of_kind(ErrorKind::Unfit))
        }
        wanted => Ok(wanted.unwrap_or(!has(false))),
    }
}

/// Returns the release of the libraries. Fails if the headers in `include_dir` are of another release.
fn agreed_version(libraries: &Libraries, include_dir: &Path, own_headers: Option<&Path>) -> Result<Version> {
    let (lib_dir, main) = (&libraries.lib_dir, libraries.main.as_ref());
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
    let packaged = metadata::package_label(layout::root(lib_dir)).as_deref().and_then(Version::parse);
    let by_soname = main.and_then(libraries::soname_version);
    let stated = [by_soname, packaged, metadata::cmake_version(lib_dir)];
    if let Some(other) = stated.iter().flatten().find(|stated| stated.series() != headers.series()) {
        return Err(mismatch(other));
    }
    // A library may have been copied over another, so its own string constants are searched too. They always include the
    // compiler flags, but only some headers record those flags. A compiler can turn the short version string into code,
    // as in the 2.7 wheel, so a missing version counts only if the flags are missing too or no file states a release.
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
