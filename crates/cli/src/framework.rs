//! Lets commands treat libtorch and TensorFlow alike.

use crate::Result;
use std::path::{Path, PathBuf};
use tensorlink_build::{Env, tensorflow, torch};
use tensorlink_locate::{Backend, Package, Target, search::Findable};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Framework {
    #[value(alias = "libtorch", alias = "pytorch")]
    Torch,
    #[value(alias = "libtensorflow")]
    Tensorflow,
}

impl Framework {
    pub const ALL: [Self; 2] = [Self::Torch, Self::Tensorflow];

    /// Returns the library's names in arguments, messages and settings.
    pub fn package(self) -> &'static Package {
        [&Package::TORCH, &Package::TENSORFLOW][self as usize]
    }

    pub fn word(self) -> &'static str {
        self.package().name
    }

    pub fn title(self) -> &'static str {
        self.package().title
    }

    pub fn setting(self) -> &'static str {
        self.package().setting
    }

    /// Plans a build in this environment, and returns the install that it would use and its warnings.
    pub fn plan(self, env: &Env) -> Result<(Install, Vec<String>)> {
        Ok(match self {
            Self::Torch => {
                let recipe = torch::Recipe::from_env(env)?;
                (Install::Torch(recipe.install), [&recipe.warnings, recipe.plan.warnings()].concat())
            }
            Self::Tensorflow => {
                let recipe = tensorflow::Recipe::from_env(env)?;
                (Install::Tensorflow(recipe.install), [&recipe.warnings, recipe.plan.warnings()].concat())
            }
        })
    }

    /// Returns the install that a build would choose, even if the build could not link it.
    pub fn locate(self, env: &Env) -> Result<Install> {
        match self {
            Self::Torch => torch::locate(env).map(Install::Torch),
            Self::Tensorflow => tensorflow::locate(env).map(Install::Tensorflow),
        }
    }

    /// Returns the rest of a sentence that says why `dir` has no install for this machine, if it has none.
    pub fn why_absent(self, dir: &Path) -> Option<&'static str> {
        let lib_dir = [tensorlink_locate::torch::Install::lib_dir, tensorflow::Install::lib_dir][self as usize];
        lib_dir(dir, Target::from_env(&Env::default()).ok()?.arch).err()
    }
}

#[derive(Debug, Clone)]
pub enum Install {
    Torch(torch::Install),
    Tensorflow(tensorflow::Install),
}

/// Accesses a field or method that both kinds of install have.
macro_rules! either {
    ($install:expr, $($part:tt)+) => {
        match $install {
            Install::Torch(install) => install.$($part)+,
            Install::Tensorflow(install) => install.$($part)+,
        }
    };
}

impl Install {
    /// Returns the version and variant, such as `2.15.0+cu132`.
    pub fn label(&self) -> String {
        either!(self, label())
    }

    pub fn version(&self) -> tensorlink_locate::Version {
        either!(self, version)
    }

    pub fn variant(&self) -> &str {
        either!(self, variant.as_str())
    }

    pub fn lib_dir(&self) -> PathBuf {
        either!(self, lib_dir.clone())
    }

    pub fn source(&self) -> &str {
        either!(self, source.as_str())
    }

    pub fn backends(&self) -> &[Backend] {
        either!(self, backends.as_slice())
    }
}
