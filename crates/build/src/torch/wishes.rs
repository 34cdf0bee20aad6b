//! What the user's settings ask of a libtorch, and whether an install can give it.

#[cfg(feature = "torch")]
use super::static_link::Kept;
use super::{Backend, Install};
use crate::link::extras::Extras;
use crate::{Env, Error, Format, Result, settings};
use std::path::Path;
use tensorlink_locate::search::{self, Origin};
use tensorlink_locate::{Package, torch, vars};

const PACKAGE: &Package = &Package::TORCH;

pub(super) struct Wishes {
    pub required: Vec<Backend>,
    /// The backends to link. Empty means all.
    wanted: Vec<Backend>,
    stated_abi: Option<bool>,
    pub extras: Extras,
    #[cfg(feature = "torch")]
    pub kept: Kept,
}

impl Wishes {
    pub fn read(env: &Env) -> Result<Self> {
        let required = settings::backends(env, vars::REQUIRE, PACKAGE)?;
        let wanted = settings::backends(env, vars::BACKENDS, PACKAGE)?;
        let stated_abi = env.flag(vars::LIBTORCH_CXX11_ABI)?;
        let extras = settings::extras(env, PACKAGE)?;
        crate::check_spelling(env)?;
        Ok(Self {
            required,
            wanted,
            stated_abi,
            extras,
            #[cfg(feature = "torch")]
            kept: Kept::read(env)?,
        })
    }

    pub fn wants(&self, backend: Backend) -> bool {
        self.wanted.is_empty() || self.wanted.contains(&backend) || backend == Backend::Cpu
    }

    /// Returns the install's backends that are linked.
    pub fn backends_of(&self, install: &Install) -> Vec<Backend> {
        install.backends.iter().copied().filter(|backend| self.wants(*backend)).collect()
    }

    /// Fails if a setting contradicts the install.
    pub fn check(&self, env: &Env, install: &Install) -> Result<()> {
        check_abi(self.stated_abi, install)?;
        for &backend in &self.required {
            require(env, install, backend, self.wants(backend))?;
        }
        match self.extras.shared.first() {
            Some(extra) if install.is_static => Err(second_libtorch(extra.path(), install)),
            _ => Ok(()),
        }
    }
}

fn second_libtorch(extra: &Path, install: &Install) -> Error {
    Error::new(format_args!("{} would bring a second libtorch", extra.display()))
        .with("reason", "it is a shared library, and the program's libtorch is static")
        .with("library", install)
        .help(format_args!("name an archive of the operators in {}, or link a shared libtorch", vars::EXTRA_LIBS))
}

fn check_abi(stated: Option<bool>, install: &Install) -> Result<()> {
    let Some(stated) = stated.filter(|stated| *stated != install.cxx11_abi && install.format == Format::Elf) else {
        return Ok(());
    };
    let (stated, dir) = (u8::from(stated), install.lib_dir.display());
    let abi = if install.cxx11_abi { "C++11" } else { "pre-C++11" };
    Err(Error::new(format_args!(
        "LIBTORCH_CXX11_ABI={stated} contradicts {dir}, which has the {abi} string ABI: unset it"
    )))
}

fn require(env: &Env, install: &Install, backend: Backend, wanted: bool) -> Result<()> {
    if !wanted {
        return Err(Error::new(format_args!("{backend} is both required and left out"))
            .with("required", format_args!("by {}", env.quote(vars::REQUIRE)))
            .with("left out", format_args!("by {}", env.quote(vars::BACKENDS)))
            .help(format_args!("add {} to {}, or unset one of the two", backend.name(), vars::BACKENDS)));
    }
    if install.backends.contains(&backend) {
        return Ok(());
    }
    let usual = search::all::<torch::Install>(env, &[])?.into_iter().filter(|found| found.origin == Origin::Usual);
    let other =
        usual.filter_map(|found| found.install.ok()).map(Install::from).find(|other| other.backends.contains(&backend));
    let other = other.as_ref().map(|other| (other as _, other.root()));
    Err(settings::lacking(env, PACKAGE, backend, (install, &install.backends), other))
}
