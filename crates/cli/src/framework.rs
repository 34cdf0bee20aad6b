//! Lets commands treat libtorch and TensorFlow alike.

use crate::Result;
use std::path::{Path, PathBuf};
use tensorlink_build::{Env, tensorflow, torch};
use tensorlink_locate::{Backend, Package, Target, Version, search::Findable};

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
                let needs = Some(recipe.plan.suppliers());
                (
                    Install { needs, ..Install::of_torch(recipe.install) },
                    [&recipe.warnings, recipe.plan.warnings()].concat(),
                )
            }
            Self::Tensorflow => {
                let recipe = tensorflow::Recipe::from_env(env)?;
                (Install::of_tensorflow(recipe.install), [&recipe.warnings, recipe.plan.warnings()].concat())
            }
        })
    }

    /// Returns the install that a build would choose, even if the build could not link it.
    pub fn locate(self, env: &Env) -> Result<Install> {
        match self {
            Self::Torch => torch::locate(env).map(Install::of_torch),
            Self::Tensorflow => tensorflow::locate(env).map(Install::of_tensorflow),
        }
    }

    /// Returns the rest of a sentence that says why `dir` has no install for this machine, if it has none.
    pub fn why_absent(self, dir: &Path) -> Option<&'static str> {
        let lib_dir = [tensorlink_locate::torch::Install::lib_dir, tensorflow::Install::lib_dir][self as usize];
        lib_dir(dir, Target::from_env(&Env::default()).ok()?.arch).err()
    }
}

/// The facts that installs of both libraries have.
#[derive(Debug, Clone)]
pub struct Install {
    pub version: Version,
    pub variant: String,
    pub lib_dir: PathBuf,
    pub source: String,
    pub backends: Vec<Backend>,
    /// The libraries that its archives need, if a link of it has been planned.
    pub needs: Option<Vec<PathBuf>>,
    pub details: Details,
}

#[derive(Debug, Clone)]
pub enum Details {
    Torch(torch::Install),
    Tensorflow(tensorflow::Install),
}

impl Install {
    pub fn of_torch(install: torch::Install) -> Self {
        let torch::Install { version, variant, lib_dir, source, backends, .. } = install.clone();
        Self { version, variant, lib_dir, source, backends, needs: None, details: Details::Torch(install) }
    }

    pub fn of_tensorflow(install: tensorflow::Install) -> Self {
        let tensorflow::Install { version, variant, lib_dir, source, backends, .. } = install.clone();
        Self { version, variant, lib_dir, source, backends, needs: None, details: Details::Tensorflow(install) }
    }

    pub fn torch(&self) -> Option<&torch::Install> {
        if let Details::Torch(install) = &self.details { Some(install) } else { None }
    }

    /// Returns the version and variant, such as `2.15.0+cu132`.
    pub fn label(&self) -> String {
        format!("{}+{}", self.version, self.variant)
    }
}
