//! What a build script tells cargo.

use crate::error::one_line;
use crate::text::path_text;
use crate::{Env, Error, Result};
use std::fmt::{self, Display};
use std::path::Path;
use std::process::ExitCode;

/// Directives for cargo, as a value. They display one to a line.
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

    /// Gives dependents' build scripts the variable `DEP_<links>_<key>`.
    pub(crate) fn metadata(&mut self, key: &str, value: impl Display) {
        self.push("metadata", format_args!("{key}={value}"));
    }

    /// Adds a trigger for each variable and file that was read through `env`.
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

/// Fails unless cargo has handed this build script the metadata of `tensorlink-sys`.
pub(crate) fn require_metadata(env: &Env) -> Result<()> {
    env.given("DEP_TENSORLINK_FORMAT").map(drop).ok_or_else(|| {
        Error::new("DEP_TENSORLINK_FORMAT is not set")
            .help("list tensorlink-sys under [dependencies] of this very crate: cargo tells only direct dependents")
    })
}

/// The `main` of a build script: runs `script` on the process's environment,
/// then prints either its directives, with the rerun triggers, or its error.
///
/// Nothing is printed before the end, so cargo shows a failure's message alone.
pub fn run(script: impl FnOnce(&Env, &mut Directives) -> Result<()>) -> ExitCode {
    let (env, mut directives) = (Env::process(), Directives::default());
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
