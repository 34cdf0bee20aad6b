//! Finds the BLAS, the LAPACK and the OpenMP runtime that a static libtorch was built with.
//!
//! Its CMake package names none of them. The names here are those that PyTorch's `cmake/Dependencies.cmake` and its
//! `Find` modules take. All of them have 32-bit integers, which is what libtorch passes.

use super::Install;
use super::built_with::{BuiltWith, blas_title};
use crate::files::{self, followed, link_name};
use crate::{Env, Error, Link, Result, Target};
use std::path::{Path, PathBuf};
use tensorlink_inspect::loader::Root;
use tensorlink_locate::text;

/// A function that libtorch calls if it has a BLAS.
const BLAS_FUNCTION: &str = "sgemm_";
const MKL_INTERFACE: &str = "mkl_intel_lp64";

/// The libraries behind each of PyTorch's words for a BLAS. The first is the one with the functions of BLAS.
const BLAS: [(&str, &[&str]); 9] = [
    ("open", &["openblas"]),
    ("generic", &["blas"]),
    ("flexi", &["flexiblas"]),
    ("blis", &["blis"]),
    ("FLAME", &["blis"]),
    ("atlas", &["ptf77blas", "cblas", "atlas"]),
    ("apl", &["armpl_lp64_mp"]),
    ("nvpl", &["nvpl_blas_lp64_gomp"]),
    ("mkl", &[MKL_INTERFACE]),
];
/// The same for a LAPACK that is not a part of the BLAS library.
const LAPACK: [(&str, &str); 3] = [("generic", "lapack"), ("FLAME", "flame"), ("nvpl", "nvpl_lapack_lp64_gomp")];

/// Adds the libraries to a link. If the BLAS is not found, no other BLAS of the system may take its place.
pub(super) fn add(env: &Env, link: Link, install: &Install, built: &BuiltWith) -> Result<Link> {
    let places = Places::new(env, install)?;
    let names = BLAS.iter().find(|(word, _)| Some(*word) == built.blas.as_deref()).map_or(&[][..], |(_, names)| names);
    let blas = names.first().map(|name| places.find(name, None)).transpose()?.flatten();

    let mut found = Vec::from_iter(blas.clone());
    let mkl = blas.as_deref().filter(|path| link_name(path) == MKL_INTERFACE);
    if let Some(interface) = mkl {
        found.extend(mkl_layers(interface, built, &places.root));
    }
    let lapack = LAPACK.iter().find(|(word, _)| Some(*word) == built.lapack.as_deref()).map(|(_, name)| *name);
    for name in names.iter().skip(1).copied().chain(lapack).chain(openmp_runtime(built, mkl.is_some())) {
        found.extend(places.find(name, mkl.and_then(Path::parent))?);
    }

    let link = found.into_iter().fold(link, Link::dependency);
    Ok(if blas.is_some() { link } else { link.reserve(BLAS_FUNCTION, blas_not_found(install, built, names)) })
}

/// Returns MKL's threading layer and its core, from the same folder and in the same form as its interface.
fn mkl_layers(interface: &Path, built: &BuiltWith, root: &Root) -> Vec<PathBuf> {
    let threading = match built.is_by_gcc() {
        _ if built.has_sequential_mkl => Some("mkl_sequential"),
        Some(true) => Some("mkl_gnu_thread"),
        Some(false) => Some("mkl_intel_thread"),
        None => None,
    };
    let sibling = |layer| interface.with_file_name(files::name(interface).replace(MKL_INTERFACE, layer));
    threading.into_iter().chain(["mkl_core"]).map(sibling).filter(|path| followed(root, path).is_some()).collect()
}

/// PyTorch takes the runtime of MKL's threading layer for its own code too, so that a program has only one.
fn openmp_runtime(built: &BuiltWith, has_mkl: bool) -> Option<&'static str> {
    let has_threaded_mkl = has_mkl && !built.has_sequential_mkl;
    match built.is_by_gcc()? {
        _ if !built.has_openmp && !has_threaded_mkl => None,
        true => Some("gomp"),
        false => Some(if has_threaded_mkl { "iomp5" } else { "omp" }),
    }
}

fn blas_not_found(install: &Install, built: &BuiltWith, names: &[&str]) -> Error {
    let error = match (&built.blas, names.first()) {
        (Some(word), Some(name)) => {
            Error::new(format_args!("libtorch was built with {}, and lib{name} was not found", blas_title(word)))
                .with("searched", "the install's lib folder, LD_LIBRARY_PATH and the system's folders")
                .help("install it, or put its folder on LD_LIBRARY_PATH for the build")
        }
        _ => Error::new("libtorch needs a BLAS library, and does not say which one it was built with"),
    };
    error.help(format_args!("put a link to a BLAS with 32-bit integers into {}", install.lib_dir.display()))
}

/// Where a library is sought.
struct Places<'a> {
    env: &'a Env,
    target: Target,
    root: Root,
    lib_dir: &'a Path,
    /// The libraries that CMake found, if the feature `source` made the install.
    configured: Vec<PathBuf>,
}

impl<'a> Places<'a> {
    fn new(env: &'a Env, install: &'a Install) -> Result<Self> {
        let target = Target::from_env(env)?;
        let cache = text::read(&install.root().join("build/CMakeCache.txt")).unwrap_or_default();
        let configured = cache.lines().filter_map(|line| Some(line.split_once(":FILEPATH=")?.1.into())).collect();
        Ok(Self { env, root: target.root(env)?, target, lib_dir: &install.lib_dir, configured })
    }

    /// Returns the file of a library. The folder `near` comes before those of the system.
    fn find(&self, name: &str, near: Option<&Path>) -> Result<Option<PathBuf>> {
        let is_it = |path: &&PathBuf| {
            files::name(path).starts_with("lib") && link_name(path) == name && followed(&self.root, path).is_some()
        };
        if let Some(path) = self.in_folder(self.lib_dir, name)? {
            return Ok(Some(path));
        }
        if let Some(path) = self.configured.iter().find(is_it) {
            return Ok(Some(path.clone()));
        }

        let loader = self.target.loader(self.env)?;
        let mut dirs = Vec::from_iter(near.map(Path::to_owned));
        dirs.extend(self.target.library_path(self.env)?);
        dirs.push(self.root.join("/usr/local/lib"));
        dirs.extend(loader.default_dirs());
        for dir in dirs {
            if let Some(path) = self.in_folder(&dir, name)? {
                return Ok(Some(path));
            }
        }
        Ok(loader.all_cached().iter().find(is_it).cloned())
    }

    /// Prefers the shared library, as CMake does. pip's packages have it only with its version.
    fn in_folder(&self, dir: &Path, name: &str) -> Result<Option<PathBuf>> {
        let existing = |path: PathBuf| followed(&self.root, &path).is_some().then_some(path);
        if let Some(shared) = existing(dir.join(format!("lib{name}.so"))) {
            return Ok(Some(shared));
        }
        Ok(self.only_version(dir, name)?.or_else(|| existing(dir.join(format!("lib{name}.a")))))
    }

    /// Returns a file such as `libname.so.2`. Fails if the folder has several versions of the library.
    fn only_version(&self, dir: &Path, name: &str) -> Result<Option<PathBuf>> {
        let start = format!("lib{name}.so.");
        let real = |path: &Path| followed(&self.root, path)?.canonicalize().ok();
        let mut versions = files::entries(dir);
        versions.retain(|path| files::name(path).starts_with(&start) && real(path).is_some());
        versions.dedup_by_key(|path| real(path));
        if versions.len() < 2 {
            return Ok(versions.pop());
        }
        Err(Error::new(format_args!("there are several versions of lib{name}, and libtorch does not name its own"))
            .with_each("library", versions.iter().map(|path| path.display()))
            .help(format_args!("make lib{name}.so in {} a link to the right one", self.lib_dir.display())))
    }
}
