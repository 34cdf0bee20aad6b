//! libtorch's headers alone, for a shim that meets its libraries only at run time.

use super::{install, layout, locate, metadata};
use crate::target::Target;
use crate::{Env, Error, Result, Shim, Version, vars};
use std::path::{Path, PathBuf};
use tensorlink_inspect::{Format, SharedObject};

/// The headers of one release.
#[derive(Debug, Clone)]
pub struct Headers {
    /// Their folder.
    pub include_dir: PathBuf,
    /// Their release.
    pub version: Version,
    /// Whether the libraries that they are for have the C++11 `std::string`.
    pub cxx11_abi: bool,
}

impl Headers {
    /// Those that `LIBTORCH_INCLUDE` or `LIBTORCH` names, or else those of the install that a link would take.
    pub fn from_env(env: &Env) -> Result<Self> {
        let (target, uses_python) = (Target::from_env(env)?, env.flag(vars::LIBTORCH_USE_PYTORCH)? == Some(true));
        let named = match env.path(vars::LIBTORCH_INCLUDE)?.filter(|_| !uses_python) {
            Some(hint) => Some(locate::named_headers(env, &target, vars::LIBTORCH_INCLUDE, &hint)?),
            None => env
                .path(vars::LIBTORCH)?
                .filter(|_| !uses_python)
                .and_then(|hint| layout::include_dir(&hint, target.arch)),
        };
        let include_dir = named.map_or_else(|| super::locate(env).map(|install| install.include_dir), Ok)?;
        env.watch_file(include_dir.join(layout::API_INCLUDE));
        let version = metadata::header_version(&include_dir)
            .filter(|version| version.series() >= install::OLDEST)
            .ok_or_else(|| {
                Error::new(format_args!(
                    "the headers in {} are not those of libtorch 1.13 or later",
                    include_dir.display()
                ))
            })?;
        let c10 = layout::lib_dir(&include_dir, target.arch)
            .ok()
            .and_then(|dir| SharedObject::open(dir.join("libc10.so")).ok());
        let beside = c10.and_then(|c10| install::has_cxx11_abi(&c10).ok());
        Ok(Self { cxx11_abi: env.flag(vars::LIBTORCH_CXX11_ABI)?.or(beside).unwrap_or(true), include_dir, version })
    }

    /// A shim named `name` with its sources in `source_dir`.
    pub fn shim(&self, name: &str, source_dir: &Path) -> Shim {
        let settings = install::cxx_settings(&self.include_dir, self.version, Format::Elf, self.cxx11_abi);
        let subject = format!("the headers in {} ({})", self.include_dir.display(), self.version);
        install::shim(name, source_dir, settings, &self.include_dir.with_file_name("lib"), subject)
    }
}
