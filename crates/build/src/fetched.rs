//! The installs of `cargo tensorlink fetch`.
//!
//! In format 1 each is a folder below `v1`, named as in `torch-2.15.0+cu132-pip`. It gets that name only when it is whole.

use crate::{Env, Result, Version, files, vars};
use std::path::{Path, PathBuf};

/// One fetched install.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fetched {
    /// Its folder.
    pub dir: PathBuf,
    /// `torch` or `tensorflow`.
    pub library: String,
    /// Its release.
    pub version: Version,
    /// `cpu`, `cu132` and so on.
    pub variant: String,
    /// `pip`, `conda` or `archive`.
    pub via: String,
}

impl Fetched {
    /// The folder that holds them all; `None` for a user with no home.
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

    /// Those in a store, in the order in which a build takes them: GPU builds first, and then the newest.
    pub fn list(store: &Path) -> Vec<Self> {
        let mut all: Vec<_> =
            files::entries(store).into_iter().filter(|dir| dir.is_dir()).filter_map(Self::at).collect();
        all.sort_by_key(|one| (one.variant == "cpu", std::cmp::Reverse(one.version)));
        all
    }

    /// The folder that such an install has in a store.
    pub fn place(store: &Path, library: &str, label: &str, via: &str) -> PathBuf {
        store.join(format!(
            "{library}-{}-{via}",
            label.replace(|c: char| !c.is_ascii_alphanumeric() && !".+".contains(c), "_")
        ))
    }

    /// The install that a folder's name stands for.
    pub fn at(dir: PathBuf) -> Option<Self> {
        let [library, label, via] = files::name(&dir).split('-').collect::<Vec<_>>()[..] else { return None };
        let (version, variant) = (Version::parse(label)?, label.split_once('+')?.1.to_owned());
        let (library, via) = (vars::library(library)?.to_owned(), via.to_owned());
        Some(Self { dir, library, version, variant, via })
    }

    /// The name of its folder.
    pub fn name(&self) -> &str {
        files::name(&self.dir)
    }
}
