//! Build products that several builds share, through `TENSORLINK_CACHE_DIR`.
//!
//! An entry of format 1 is `v1/<hash of the key>.<extension>`, with a `.key`
//! file that holds the key and the product's size, and a `.lock` file. The
//! `.key` file is written last, so an interrupted build leaves no valid entry.

use crate::{Env, Error, Result, files};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use tensorlink_locate::vars;

#[derive(Debug, Clone)]
pub(crate) struct Cache {
    dir: Option<PathBuf>,
    /// Whether other builds use the folder too. Only then are entries locked, which not every file system can do.
    is_shared: bool,
}

/// Returns a short name for a key. The hash is FNV-1a, because the standard hasher may change with the Rust release.
pub(crate) fn digest(key: &[u8]) -> String {
    let hash = key
        .iter()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x}")
}

/// Waits for the lock on `path`. The system releases it when its holder ends, however that happens.
pub(crate) fn lock(path: &Path) -> Result<File> {
    let file = File::create(path).map_err(Error::io("write", path))?;
    file.lock().map_err(Error::io("lock", path))?;
    Ok(file)
}

impl Cache {
    pub fn from_env(env: &Env) -> Result<Self> {
        let dir = env.path(vars::CACHE_DIR)?.map(|dir| dir.join("v1"));
        if let Some(dir) = &dir {
            files::create_dir(dir).map_err(|error| {
                error
                    .with("from", env.describe(vars::CACHE_DIR))
                    .help("name a folder that you can write to, or unset it")
            })?;
        }
        Ok(Self { is_shared: dir.is_some(), dir })
    }

    /// Falls back on `dir`, which only this build uses, if the user has named no cache.
    pub fn or_in(self, dir: PathBuf) -> Result<Self> {
        let dir = self.dir.unwrap_or(dir);
        files::create_dir(&dir).map(|()| Self { dir: Some(dir), ..self })
    }

    /// Returns the cache's folder, if there is one.
    #[cfg(feature = "source")]
    pub fn dir(self) -> Option<PathBuf> {
        self.dir
    }

    /// Puts the product for `key` at `destination`, calling `make` to write it unless it is cached.
    pub fn provide(&self, key: &str, destination: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        // An old destination may be a hard link into the cache, which must not be written through.
        let _ = fs::remove_file(destination);
        let Some(dir) = &self.dir else { return make(destination) };
        let product = dir.join(digest(key.as_bytes())).with_extension(destination.extension().unwrap_or_default());
        let record = product.with_extension("key");
        let expected = || Some(format!("{}\n{key}", product.metadata().ok()?.len()));
        let _lock = self.is_shared.then(|| lock(&product.with_extension("lock"))).transpose()?;
        if expected().is_none() || expected() != fs::read_to_string(&record).ok() {
            let _ = fs::remove_file(&record);
            let _ = fs::remove_file(&product);
            make(&product)?;
            // Windows flushes only a file that is open for writing.
            File::options()
                .write(true)
                .open(&product)
                .and_then(|file| file.sync_all())
                .map_err(Error::io("write", &product))?;
            files::write(&record, expected().unwrap_or_default())?;
        }
        // A hard link keeps the build working when the cache is deleted.
        files::link_or_copy(&product, destination)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering};

    fn cache(dir: &Path) -> Cache {
        Cache::from_env(&Env::from_iter([(vars::CACHE_DIR, dir)])).unwrap()
    }

    #[test]
    fn parallel_builds_make_a_product_once() {
        let dir = tempfile::tempdir().unwrap();
        let (cache, made) = (cache(dir.path()), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            for build in 0..8 {
                let (cache, made, out) = (&cache, &made, dir.path().join(format!("{build}.o")));
                scope.spawn(move || {
                    let make = |path: &Path| {
                        made.fetch_add(1, Ordering::SeqCst);
                        files::write(path, "code")
                    };
                    cache.provide("key", &out, make).unwrap();
                    assert_eq!(fs::read(out).unwrap(), b"code");
                });
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn an_interrupted_or_truncated_entry_is_made_again() {
        let dir = tempfile::tempdir().unwrap();
        let (cache, out) = (cache(dir.path()), dir.path().join("out.o"));
        let interrupted = |path: &Path| files::write(path, "co").and(Err(Error::new("killed")));
        assert!(cache.provide("key", &out, interrupted).is_err());
        cache.provide("key", &out, |path| files::write(path, "code")).unwrap();
        assert_eq!(fs::read(&out).unwrap(), b"code");

        fs::write(dir.path().join("v1").join(digest(b"key") + ".o"), "c").unwrap();
        cache.provide("key", &out, |path| files::write(path, "again")).unwrap();
        assert_eq!(fs::read(&out).unwrap(), b"again");
    }
}
