//! Finds libtorch's headers alone, for a program that loads the libraries at run time.

use super::{install, layout, libraries, metadata, settings};
use crate::{Env, Error, Result, Target, Version, vars};
use std::path::PathBuf;
use tensorlink_inspect::SharedObject;

/// The headers of one release of libtorch.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Headers {
    /// The include folder.
    pub include_dir: PathBuf,
    /// The release that the headers state.
    pub version: Version,
    /// Whether the libraries that belong to the headers use the C++11 `std::string`.
    pub cxx11_abi: bool,
}

impl Headers {
    /// Returns the headers that `LIBTORCH_INCLUDE` or `LIBTORCH` names, or else those of the install that a link would take.
    /// Fails as [`choose`](super::choose) does, or if the headers are older than 1.13.
    pub fn from_env(env: &Env) -> Result<Self> {
        let (target, uses_python) = (Target::from_env(env)?, env.flag(vars::LIBTORCH_USE_PYTORCH)? == Some(true));
        let stated_abi = env.flag(vars::LIBTORCH_CXX11_ABI)?;
        let setting = |name| env.path(name).map(|path| path.filter(|_| !uses_python));
        let named = match setting(vars::LIBTORCH_INCLUDE)? {
            Some(hint) => Some(settings::named_headers(env, &target, vars::LIBTORCH_INCLUDE, &hint)?),
            None => setting(vars::LIBTORCH)?.and_then(|hint| layout::include_dir(&hint, target.arch)),
        };
        let include_dir = named.map_or_else(|| super::choose(env).map(|choice| choice.install.include_dir), Ok)?;
        env.watch_file(include_dir.join(layout::API_INCLUDE));
        let too_old = format!("the headers in {} are not those of libtorch 1.13 or later", include_dir.display());
        let version = metadata::header_version(&include_dir).filter(|version| version.series() >= install::OLDEST);
        let version = version.ok_or(Error::new(too_old))?;
        let lib_dir = layout::lib_dir(&include_dir, target.arch).ok();
        let c10 = lib_dir.and_then(|dir| SharedObject::open(dir.join("libc10.so")).ok());
        let beside = c10.and_then(|c10| libraries::has_cxx11_abi(&c10).ok());
        Ok(Self { cxx11_abi: stated_abi.or(beside).unwrap_or(true), include_dir, version })
    }
}
