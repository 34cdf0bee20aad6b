use crate::{Env, Error, Result};
use tensorlink_inspect::Arch;

/// The platform that is built for.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub triple: String,
    pub arch: Arch,
    /// Whether the program is linked with no dynamic loader (`+crt-static`).
    pub crt_static: bool,
}

impl Target {
    /// Cargo's target, or this machine outside a build script.
    pub fn from_env(env: &Env) -> Result<Self> {
        use std::env::consts::{ARCH, OS};
        let triple = env.given("TARGET").map_or_else(|| format!("{ARCH}-unknown-{OS}-gnu"), str::to_owned);
        let arch = Arch::from_triple(&triple).filter(|arch| arch.is_64() && triple.contains("-linux-"));
        let arch = arch.ok_or_else(|| {
            Error::new(format_args!("the target {triple} is not supported")).help("build for a 64-bit Linux target")
        })?;
        let features = env.given("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
        Ok(Self { crt_static: features.split(',').any(|feature| feature == "crt-static"), triple, arch })
    }

    /// Refuses a file of another architecture.
    pub fn check(&self, path: &std::path::Path, arch: Arch) -> Result<()> {
        if arch == self.arch {
            return Ok(());
        }
        Err(Error::new(format_args!("{} is for {arch}, but the target is {}", path.display(), self.arch))
            .with("target", &self.triple)
            .help(format_args!("use a build of the library for {}", self.arch))
            .unfit())
    }
}
