//! Collects and prints the directives that a build script gives to cargo.

mod not_found;

use crate::{Env, Error, Result};
use std::fmt::{self, Display};
use std::path::Path;
use std::process::ExitCode;
use tensorlink_locate::one_line;

/// A list of directives for cargo. It displays with one directive on each line.
#[derive(Debug, Clone, Default)]
pub struct Directives(Vec<String>);

impl Directives {
    /// Adds `cargo::key=value`. The value stays on its line whatever it holds.
    pub fn push(&mut self, key: &str, value: impl Display) {
        self.0.push(format!("cargo::{key}={}", one_line(&value.to_string())));
    }

    /// Adds a folder to the linker's search path.
    pub(crate) fn link_search(&mut self, dir: &Path) -> Result<()> {
        self.push("rustc-link-search", format_args!("native={}", path_text(dir)?));
        Ok(())
    }

    /// Makes a file part of the crate's hash in a compiler cache. sccache hashes rustc's arguments and the files that the
    /// source includes, but not an archive that `#[link]` names, so it would return a crate with an old copy inside.
    pub(crate) fn hash_input(&mut self, path: &Path) -> Result<()> {
        let content = std::fs::read(path).map_err(Error::io("read", path))?;
        self.push("rustc-cfg", format_args!("tensorlink_input_{}", crate::cache::digest(&content)));
        Ok(())
    }

    /// Gives dependents' build scripts the variable `DEP_<links>_<key>`.
    pub(crate) fn metadata(&mut self, key: &str, value: impl Display) {
        self.push("metadata", format_args!("{key}={value}"));
    }

    /// Makes cargo watch each variable and file that was read through `env`. Fails for a path that cargo cannot take.
    pub fn rerun_triggers(&mut self, env: &Env) -> Result<()> {
        let (vars, files) = env.watched();
        for name in vars {
            self.push("rerun-if-env-changed", name);
        }
        for path in files {
            self.push("rerun-if-changed", path_text(&path)?);
        }
        Ok(())
    }
}

impl Display for Directives {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// Returns a path as text. Fails unless it fits on one line of a cargo directive or a report.
pub(crate) fn path_text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(char::is_control) && text.trim() == *text).ok_or_else(|| {
        Error::new("this path cannot be handed to cargo")
            .with("path", format_args!("{path:?}"))
            .with("reason", "it has a control character, a space at its end, or bytes that are not UTF-8")
            .help("rename the folder, or name a symbolic link to it")
    })
}

/// Fails unless cargo has handed this build script the metadata of `tensorlink-sys`.
pub(crate) fn require_metadata(env: &Env) -> Result<()> {
    env.given("DEP_TENSORLINK_FORMAT").map(drop).ok_or_else(|| {
        Error::new("DEP_TENSORLINK_FORMAT is not set")
            .help("list tensorlink-sys under [dependencies] of this very crate: cargo tells only direct dependents")
    })
}

/// Serves as the `main` of a build script. It runs `script` on the process's environment, and then prints either the
/// directives, with `rerun-if` lines for all that was read, or the error.
///
/// Nothing is printed before the end, so cargo shows a failure's message alone.
pub fn run(script: impl FnOnce(&Env, &mut Directives) -> Result<()>) -> ExitCode {
    let (env, mut directives) = (Env::process(), Directives::default());
    // If only cargo is killed, its build script goes on. The next one waits for that, where the file system has locks.
    let turn = env.out_dir().ok().and_then(|dir| std::fs::File::create(dir.join("tensorlink.lock")).ok());
    let _ = turn.as_ref().map(std::fs::File::lock);
    match script(&env, &mut directives).and_then(|()| directives.rerun_triggers(&env)) {
        Ok(()) => {
            print!("{directives}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
