//! Build products that several builds share, through `TENSORLINK_CACHE_DIR`.
//!
//! An entry of format 1 is `v1/<hash of the key>.<extension>`, with a `.key`
//! file that holds the key and the product's size, and a `.lock` file. The
//! `.key` file is written last, so an interrupted build leaves no valid entry.

use crate::{Env, Error, Result, files};
use std::fs::{self, File};
use std::io::{self, ErrorKind::*};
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
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, key);
    // A build script is not optimised, and there an iterator would take several times as long over an archive.
    while let [byte, after @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        rest = after;
    }
    format!("{hash:016x}")
}

/// Waits for the lock on `path`. The system releases it when its holder ends, however that happens.
#[cfg(feature = "source")]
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
    /// A cache that cannot be written is only read.
    pub fn provide(&self, key: &str, destination: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        // An old destination may be a hard link into the cache, which must not be written through.
        let _ = fs::remove_file(destination);
        let extension = destination.extension().unwrap_or_default();
        // A compiler of a killed build may still be writing, so each build gives its tools a name of its own.
        let make = || {
            let own = destination.with_file_name(format!("{}-{}", std::process::id(), files::name(destination)));
            make(&own)?;
            fs::rename(&own, destination).map_err(Error::io("write", destination))
        };
        let Some(dir) = &self.dir else { return make() };
        let product = dir.join(digest(key.as_bytes())).with_extension(extension);
        let (record, lock_file) = (product.with_extension("key"), product.with_extension("lock"));
        let expected = || Some(format!("{}\n{key}", product.metadata().ok()?.len()));
        let is_cached =
            || expected().is_some_and(|expected| fs::read_to_string(&record).is_ok_and(|own| own == expected));

        let lock = (self.is_shared && !is_cached())
            .then(|| File::create(&lock_file).and_then(|file| file.lock().map(|()| file)));
        if is_cached() {
            // A hard link keeps the build working when the cache is deleted.
            return files::link_or_copy(&product, destination);
        }
        let is_read_only = |error: &io::Error| matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem);
        let _lock = match lock.transpose() {
            Err(error) if is_read_only(&error) => return make(),
            outcome => outcome.map_err(|error| self.unwritable(dir, &error))?,
        };
        make()?;
        let store = || {
            let _ = fs::remove_file(&record);
            let _ = fs::remove_file(&product);
            fs::hard_link(destination, &product).or_else(|_| fs::copy(destination, &product).map(drop))?;
            // Windows flushes only a file that is open for writing.
            File::options().write(true).open(&product)?.sync_all()?;
            fs::write(&record, expected().unwrap_or_default())
        };
        store().or_else(|error| {
            let _ = fs::remove_file(&product);
            if is_read_only(&error) { Ok(()) } else { Err(self.unwritable(dir, &error)) }
        })
    }

    fn unwritable(&self, dir: &Path, error: &io::Error) -> Error {
        let is_full = matches!(error.kind(), StorageFull | QuotaExceeded);
        let cause = if is_full { "is on a disk that is full" } else { "cannot be written" };
        let error = Error::new(format_args!("the cache {} {cause}", dir.display())).with("reason", error);
        match self.is_shared {
            true => error.via(vars::CACHE_DIR).help("make room there, name another folder, or unset that setting"),
            false => error.help("make room there, or move the target folder with CARGO_TARGET_DIR"),
        }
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
    fn an_entry_is_used_with_no_write_to_the_cache() {
        let dir = tempfile::tempdir().unwrap();
        let (cache, out) = (cache(dir.path()), dir.path().join("out.o"));
        cache.provide("key", &out, |path| files::write(path, "code")).unwrap();
        // Permissions do not stop root, but nobody can open a folder as the lock file.
        let lock = dir.path().join("v1").join(digest(b"key") + ".lock");
        fs::remove_file(&lock).and_then(|()| fs::create_dir(&lock)).unwrap();
        cache.provide("key", &out, |_| Err(Error::new("it was made again"))).unwrap();
        assert_eq!(fs::read(&out).unwrap(), b"code");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_full_disk_is_named_with_the_setting() {
        let dir = tempfile::tempdir().unwrap();
        let (cache, out) = (cache(dir.path()), dir.path().join("out.o"));
        let record = dir.path().join("v1").join(digest(b"key") + ".key");
        let full = fs::write("/dev/full", "x").unwrap_err();
        let message = cache.unwritable(record.parent().unwrap(), &full).to_string();
        assert!(message.contains("is on a disk that is full") && message.contains(vars::CACHE_DIR), "{message}");
        // A product is made outside the cache, so that the maker is not blamed for the cache's disk.
        fs::create_dir(&record).unwrap();
        let error = cache.provide("key", &out, |path| files::write(path, "code")).unwrap_err();
        assert!(error.cause().ends_with("cannot be written") && out.is_file(), "{error}");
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
