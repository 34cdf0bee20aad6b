//! The installs that `cargo tensorlink fetch` has made.
//!
//! In format 1, each is a folder below `v1` with a name such as `torch-2.15.0+cu132-pip`, which it gets once it is whole.

use crate::{Env, Package, Result, Version, files, vars};
use std::path::{Path, PathBuf};

/// One install that `cargo tensorlink fetch` has made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fetched {
    /// The install's folder.
    pub dir: PathBuf,
    /// The library: `torch` or `tensorflow`.
    pub library: String,
    /// The library's release.
    pub version: Version,
    /// The variant, such as `cpu` or `cu132`.
    pub variant: String,
    /// The way it was fetched: `pip`, `conda` or `archive`.
    pub via: String,
}

impl Fetched {
    /// Returns the folder of all fetched installs, or `None` if the user has no home. Fails for a bad `TENSORLINK_FETCH_DIR`.
    pub fn store(env: &Env) -> Result<Option<PathBuf>> {
        if let Some(dir) = env.path(vars::FETCH_DIR)? {
            return Ok(Some(dir.join("v1")));
        }
        // By XDG's rules a relative value is ignored.
        let absolute = |name| Some(PathBuf::from(env.text(name).ok()??)).filter(|dir| dir.is_absolute());
        let cache =
            absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME").filter(|_| !cfg!(windows))?.join(".cache")));
        let cache = cache.or_else(|| absolute("LOCALAPPDATA").filter(|_| cfg!(windows)));
        Ok(cache.map(|cache| cache.join("tensorlink").join("installs").join("v1")))
    }

    /// Lists the installs in a store in the order in which a build takes them: GPU builds first, and then the newest.
    pub fn list(store: &Path) -> Vec<Self> {
        let mut all: Vec<_> =
            files::entries(store).into_iter().filter(|dir| dir.is_dir()).filter_map(Self::at).collect();
        all.sort_by_key(|one| (one.variant == "cpu", std::cmp::Reverse(one.version)));
        all
    }

    /// Returns the folder in `store` for an install of this library, with a label such as `2.15.0+cu132`.
    pub fn place(store: &Path, library: &str, label: &str, via: &str) -> PathBuf {
        store.join(format!(
            "{library}-{}-{via}",
            label.replace(|c: char| !c.is_ascii_alphanumeric() && !".+".contains(c), "_")
        ))
    }

    /// Returns the install that a folder's name describes.
    pub fn at(dir: PathBuf) -> Option<Self> {
        let [library, label, via] = files::name(&dir).split('-').collect::<Vec<_>>()[..] else { return None };
        let (version, variant) = (Version::parse(label)?, label.split_once('+')?.1.to_owned());
        let (library, via) = (Package::named(library)?.name.to_owned(), via.to_owned());
        Some(Self { dir, library, version, variant, via })
    }

    /// Returns the name of the install's folder.
    pub fn name(&self) -> &str {
        files::name(&self.dir)
    }
}
