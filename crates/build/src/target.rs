use crate::{Env, Error, Result, vars};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use tensorlink_inspect::loader::{Loader, Root};
use tensorlink_inspect::{Arch, Format, SharedObject};

/// The platform that is built for.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub triple: String,
    pub arch: Arch,
    pub format: Format,
    /// Whether the C runtime is linked into the program (`+crt-static`).
    pub crt_static: bool,
}

impl Target {
    /// Cargo's target, or this machine outside a build script.
    pub fn from_env(env: &Env) -> Result<Self> {
        let triple = env.given("TARGET").map_or_else(|| Format::HOST.triple(std::env::consts::ARCH), str::to_owned);
        let arch = Arch::from_triple(&triple).filter(|arch| arch.is_64());
        let (arch, format) = arch.zip(Format::from_triple(&triple)).ok_or_else(|| {
            Error::new(format_args!("the target {triple} is not supported")).help(
                match triple.contains("-windows-gnu") {
                    true => "build for x86_64-pc-windows-msvc: C++ libraries from MSVC cannot be called from MinGW",
                    false => "build for 64-bit Linux, Windows with MSVC, or macOS",
                },
            )
        })?;
        let features = env.given("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
        Ok(Self { crt_static: features.split(',').any(|feature| feature == "crt-static"), triple, arch, format })
    }

    /// Whether the program is for another kind of machine than this one.
    pub fn is_cross(&self) -> bool {
        !self.arch.is_host() || self.format != Format::HOST
    }

    /// Its loader, with an empty environment. In a cross build the system's libraries are those of the sysroot.
    pub fn loader(&self, env: &Env) -> Result<Loader> {
        let sysroot = if self.is_cross() { env.path(vars::SYSROOT)? } else { None };
        Ok(Loader::in_root(self.arch, sysroot.map(Root::new).unwrap_or_default()).format(self.format))
    }

    /// The folders of `LD_LIBRARY_PATH`, or of its like.
    pub fn library_path(&self, env: &Env) -> Result<Vec<PathBuf>> {
        match self.format {
            Format::Pe => Ok(env.program_dirs()),
            format => env.search_path(format.path_variable()),
        }
    }

    /// Opens a library, and refuses one for another platform.
    pub fn open(&self, path: &Path) -> Result<SharedObject> {
        let object = SharedObject::open_as(path, self.format, Some(self.arch)).map_err(|error| {
            let other = SharedObject::open_any(path).ok().filter(|other| other.format() != self.format);
            other.map_or_else(|| error.into(), |other| self.mismatch(path, &other.format(), &self.format))
        })?;
        self.check(path, object.arch()).map(|()| object)
    }

    /// Refuses a file of another architecture.
    pub fn check(&self, path: &Path, arch: Arch) -> Result<()> {
        if arch == self.arch { Ok(()) } else { Err(self.mismatch(path, &arch, &self.arch)) }
    }

    /// Refuses an install that has the library for another system, and not for this one.
    pub fn check_system(&self, lib_dir: &Path, has: impl Fn(Format) -> bool) -> Result<()> {
        match FORMATS.into_iter().find(|format| has(*format)).filter(|_| !has(self.format)) {
            Some(other) => Err(self.mismatch(lib_dir, &other, &self.format)),
            None => Ok(()),
        }
    }

    /// Refuses what only Linux has. `instead` is the advice.
    pub fn require_linux(&self, what: impl Display, instead: &str) -> Result<()> {
        match self.format {
            Format::Elf => Ok(()),
            other => Err(Error::new(format_args!("{what} is not supported on {other}"))
                .with("target", &self.triple)
                .help(instead)),
        }
    }

    fn mismatch(&self, path: &Path, found: &dyn Display, wanted: &dyn Display) -> Error {
        Error::new(format_args!("{} is for {found}, but the target is {wanted}", path.display()))
            .with("target", &self.triple)
            .help(format_args!("use a build of the library for {wanted}"))
            .unfit()
    }
}

/// Refuses what only Linux has, unless cargo builds for that. `instead` is the advice.
pub fn require_linux(env: &Env, what: &str, instead: &str) -> Result<()> {
    Target::from_env(env)?.require_linux(what, instead)
}

pub(crate) const FORMATS: [Format; 3] = [Format::Elf, Format::Pe, Format::MachO];
