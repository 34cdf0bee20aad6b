//! Reconstructs the environment that cargo would give the build script of `tensorlink-sys` in the current folder.

use crate::config::{applied_env, unreadable};
use crate::framework::Framework;
use crate::{Result, process};
use cargo_config2::Config;
use std::ffi::OsString;
use std::path::PathBuf;
use tensorlink_build::{Env, tensorflow, torch};
use tensorlink_inspect::{Arch, Format};

pub struct Project {
    pub dir: PathBuf,
    pub target: String,
    pub linker: Option<PathBuf>,
    pub rustflags: Vec<String>,
    /// The libraries that the project enables as features of `tensorlink-sys`. Empty if it does not use that crate.
    pub libraries: Vec<Framework>,
    /// Whether the project calls libtorch without the shim, and so needs no C++ compiler.
    pub has_only_stable_abi: bool,
    /// The variables of `[env]` that took effect.
    pub applied: Vec<String>,
    vars: Vec<(OsString, OsString)>,
}

impl Project {
    /// Reads cargo's configuration, and applies its `[env]` to this process, where the `cc` crate reads its settings.
    ///
    /// # Safety
    ///
    /// No other thread may be running.
    pub unsafe fn enter(target: Option<&str>) -> Result<Self> {
        let config = Config::load().map_err(unreadable)?;
        let host = config.host_triple().map_err(unreadable)?;
        let targets = config.build_target_for_cli(target).map_err(unreadable)?;
        let target = targets.first().map_or(host, String::as_str).to_owned();
        let rustflags = config.rustflags(&*target).map_err(unreadable)?.unwrap_or_default().flags;
        let features = enabled_features(&target);
        let has = |name: &str| features.iter().any(|feature| feature == name);
        let is_linked = |library: &Framework| has(library.word()) || (*library == Framework::Torch && has("stable"));
        let libraries: Vec<_> = Framework::ALL.into_iter().filter(is_linked).collect();
        let has_only_stable_abi = has("stable-api") && !has("torch-api");

        let mut applied = Vec::new();
        for (name, value) in applied_env(&config) {
            // SAFETY: the caller guarantees that no other thread is running.
            unsafe { std::env::set_var(&name, value) };
            applied.push(name);
        }
        let mut given = vec![("TARGET".to_owned(), target.clone()), ("HOST".into(), host.into())];
        let crt_static =
            rustflags.iter().flat_map(|flag| flag.split(['=', ','])).rfind(|part| part.ends_with("crt-static"));
        if crt_static.map_or(target.ends_with("-musl"), |part| part.starts_with('+')) {
            given.push(("CARGO_CFG_TARGET_FEATURE".into(), "crt-static".into()));
        }
        given.extend(
            libraries.iter().map(|library| (format!("CARGO_FEATURE_{}", library.word().to_uppercase()), "1".into())),
        );
        Ok(Self {
            dir: config.current_dir().to_owned(),
            linker: config.linker(&*target).map_err(unreadable)?,
            vars: std::env::vars_os()
                .chain(given.into_iter().map(|(name, value)| (name.into(), value.into())))
                .collect(),
            target,
            rustflags,
            libraries,
            has_only_stable_abi,
            applied,
        })
    }

    /// Returns the target's binary format, or `None` if the target is not supported.
    pub fn format(&self) -> Option<Format> {
        Format::from_triple(&self.target)
    }

    /// Returns whether programs built for the target run on the host.
    pub fn is_native(&self) -> bool {
        self.format() == Some(Format::HOST) && Arch::from_triple(&self.target).is_some_and(Arch::is_host)
    }

    pub fn env(&self) -> Env {
        self.vars.iter().cloned().collect()
    }

    /// Returns the build's environment without the variable `name` and its target-prefixed forms.
    pub fn env_without(&self, name: &str) -> Env {
        self.vars.iter().filter(|(other, _)| !other.to_string_lossy().ends_with(name)).cloned().collect()
    }

    /// Runs the build's compatibility check for a program that links both libtorch and TensorFlow.
    pub fn check_pair(&self) -> Result<()> {
        let env = self.env_without("LIBTORCH_SOURCE");
        if self.libraries.len() > 1
            && let (Ok(torch), Ok(tensorflow)) = (torch::Recipe::from_env(&env), tensorflow::Recipe::from_env(&env))
        {
            return tensorflow.check_beside(&env, &torch);
        }
        Ok(())
    }
}

/// Asks `cargo tree` which features are on. `--frozen` makes it find none in a project that was never built.
fn enabled_features(target: &str) -> Vec<String> {
    let mut tree = process::cargo();
    tree.args(["tree", "--frozen", "--edges=normal", "--invert=tensorlink-sys", "--depth=0", "--format={f}"]);
    let features = process::stdout(tree.args(["--target", target])).unwrap_or_default();
    features.split([',', '\n']).map(str::to_owned).collect()
}
