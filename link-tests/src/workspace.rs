//! Where things are: the checkout, the cache, and folders to build in.

use crate::Result;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use tensorlink_build::Env;

/// The top of the checkout. `LINK_TESTS_CHECKOUT` names another, to test a changed copy.
pub fn checkout() -> PathBuf {
    // Prefer the run-time variable: the compile-time value goes stale when two checkouts share a target folder.
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()));
    let own = || package.parent().expect("link-tests is in the checkout").to_owned();
    std::env::var_os("LINK_TESTS_CHECKOUT").map_or_else(own, PathBuf::from)
}

pub fn fixture(path: &str) -> PathBuf {
    checkout().join("link-tests/fixtures").join(path)
}

/// Where the cache is. It is never the folder `tensorlink`, which has the installs that a user fetched.
/// `ci/lib.sh` has the same rule.
fn cache_place(env: &Env) -> Result<PathBuf> {
    let all_caches = match (env.path("TENSORLINK_TEST_CACHE")?, env.path("XDG_CACHE_HOME")?) {
        (Some(dir), _) => return Ok(std::path::absolute(dir)?),
        (None, Some(dir)) => dir,
        (None, None) => env.path("HOME")?.ok_or("HOME is not set: set TENSORLINK_TEST_CACHE")?.join(".cache"),
    };
    Ok(all_caches.join("tensorlink-tests"))
}

/// The folder, outside the checkout, for libraries and builds.
pub fn cache() -> Result<PathBuf> {
    let dir = cache_place(&Env::process())?;
    fs::create_dir_all(&dir).map_err(|error| format!("cannot create {}: {error}", dir.display()))?;
    Ok(dir)
}

/// Makes `dir` exist and be empty.
pub fn reset_dir(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir)?;
    }
    Ok(fs::create_dir_all(dir)?)
}

/// Fills `to` with a link to each entry of `from`.
pub fn link_entries(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        crate::symlink(entry.path(), to.join(entry.file_name()))?;
    }
    Ok(())
}

/// A folder that one build at a time has to itself, across threads and processes.
/// Build scripts' dependencies stay compiled in it from cell to cell.
pub struct Slot {
    dir: PathBuf,
    _lock: File,
}

impl Slot {
    pub fn acquire() -> Result<Self> {
        for index in 0.. {
            let dir = cache()?.join(format!("work/slot{index}"));
            fs::create_dir_all(&dir)?;
            let lock = File::create(dir.join("lock"))?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self { dir, _lock: lock }),
                Err(fs::TryLockError::WouldBlock) => {}
                Err(fs::TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        unreachable!("the loop has no end")
    }

    pub fn target_dir(&self) -> PathBuf {
        self.dir.join("target")
    }

    /// Where finished programs are put, away from everything that cargo made.
    pub fn run_dir(&self) -> PathBuf {
        self.dir.join("run")
    }

    /// `cargo <subcommand>` in the fixtures' workspace, with none of the caller's settings.
    pub fn cargo(&self, subcommand: &str) -> Result<Command> {
        self.with_cargo(crate::process::cargo(), subcommand)
    }

    /// Sets up another toolchain's `cargo` to run in the fixtures' workspace, with none of the caller's settings.
    pub fn with_cargo(&self, mut cargo: Command, subcommand: &str) -> Result<Command> {
        cargo.current_dir(checkout().join("link-tests")).arg(subcommand);
        let settings = [
            "LIBTORCH",
            "TENSORFLOW_DIR",
            "TF_RUST_",
            "TENSORLINK_",
            "CARGO_PROFILE_",
            "CARGO_BUILD_",
            "CARGO_ENCODED_",
            "RUSTFLAGS",
            "CXX",
            "LD_",
            "DOCS_RS",
        ];
        for (name, _) in std::env::vars_os() {
            if settings.iter().any(|setting| name.to_string_lossy().contains(setting)) {
                cargo.env_remove(name);
            }
        }
        cargo.env("CARGO_TARGET_DIR", self.target_dir()).env("CARGO_TERM_COLOR", "never");
        cargo.env("TENSORLINK_CACHE_DIR", cache()?.join("shims"));
        Ok(cargo)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_is_apart_from_the_installs_that_a_user_fetched() {
        for variable in ["HOME", "XDG_CACHE_HOME"] {
            let env = Env::from_iter([(variable, "/home/user")]);
            let store = tensorlink_locate::search::Fetched::store(&env).unwrap().unwrap();
            let cache = cache_place(&env).unwrap();
            assert!(!store.starts_with(&cache) && !cache.starts_with(&store), "{store:?} and {cache:?}");
        }
    }
}
