use crate::{Env, Error, ErrorKind, Result, vars};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use tensorlink_inspect::loader::{Loader, Root};
use tensorlink_inspect::{Arch, Format, SharedObject};

/// The platform that a program is built for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Target {
    /// Rust's name for the platform.
    pub triple: String,
    /// The processor architecture.
    pub arch: Arch,
    /// The format of programs and libraries, which also stands for the operating system.
    pub format: Format,
    /// Whether the C runtime is linked into the program (`+crt-static`).
    pub crt_static: bool,
}

impl Target {
    /// Returns cargo's target, or this machine outside a build script. Fails for a target that is not supported.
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

    /// Returns whether the program is for another kind of machine than this one.
    pub fn is_cross(&self) -> bool {
        !self.arch.is_host() || self.format != Format::HOST
    }

    /// Returns the folder that stands for the target's `/`, which in a cross build is `TENSORLINK_SYSROOT`.
    /// Fails if that setting is not a valid path.
    pub fn root(&self, env: &Env) -> Result<Root> {
        Ok(if self.is_cross() { env.path(vars::SYSROOT)? } else { None }.map(Root::new).unwrap_or_default())
    }

    /// Returns a model of the target's dynamic loader, with an empty environment. Fails as [`root`](Self::root) does.
    pub fn loader(&self, env: &Env) -> Result<Loader> {
        Ok(Loader::in_root(self.arch, self.root(env)?).format(self.format))
    }

    /// Returns the folders of `LD_LIBRARY_PATH`, `DYLD_LIBRARY_PATH` or `PATH`. Fails if the value is not UTF-8.
    pub fn library_path(&self, env: &Env) -> Result<Vec<PathBuf>> {
        match self.format {
            Format::Pe => Ok(env.program_dirs()),
            format => env.search_path(format.path_variable()),
        }
    }

    /// Reads a shared library. Fails if it is damaged, or is for another platform.
    pub fn open(&self, path: &Path) -> Result<SharedObject> {
        let object = SharedObject::open_as(path, self.format, Some(self.arch)).map_err(|error| {
            let other = SharedObject::open_any(path).ok().filter(|other| other.format() != self.format);
            other.map_or_else(|| error.into(), |other| self.mismatch(path, &other.format(), &self.format))
        })?;
        self.check(path, object.arch()).map(|()| object)
    }

    /// Fails unless `arch`, the architecture of the file at `path`, is the target's.
    pub fn check(&self, path: &Path, arch: Arch) -> Result<()> {
        if arch == self.arch { Ok(()) } else { Err(self.mismatch(path, &arch, &self.arch)) }
    }

    /// Fails if an install has its library only for another operating system.
    pub(crate) fn check_system(&self, lib_dir: &Path, has: impl Fn(Format) -> bool) -> Result<()> {
        match FORMATS.into_iter().find(|format| has(*format)).filter(|_| !has(self.format)) {
            Some(other) => Err(self.mismatch(lib_dir, &other, &self.format)),
            None => Ok(()),
        }
    }

    /// Fails unless the target is Linux. The error says that `what` is not supported, and advises `instead`.
    pub fn require_linux(&self, what: impl Display, instead: &str) -> Result<()> {
        match self.format {
            Format::Elf => Ok(()),
            other => Err(Error::new(format_args!("{what} is not supported on {other}"))
                .detail("target", &self.triple)
                .help(instead)),
        }
    }

    fn mismatch(&self, path: &Path, found: &dyn Display, wanted: &dyn Display) -> Error {
        Error::new(format_args!("{} is for {found}, but the target is {wanted}", path.display()))
            .detail("target", &self.triple)
            .help(format_args!("use a build of the library for {wanted}"))
            .of_kind(ErrorKind::Unfit)
    }
}

pub(crate) const FORMATS: [Format; 3] = [Format::Elf, Format::Pe, Format::MachO];
