//! The names under which each tensor library is known.

use crate::{Env, vars};

/// The names of one tensor library in settings, in messages and in package managers.
#[derive(Debug, PartialEq, Eq)]
pub struct Package {
    /// The name of the library's Python package, and of its cargo feature.
    pub name: &'static str,
    /// The library's name in messages.
    pub title: &'static str,
    /// The variable by which users normally name an install.
    pub setting: &'static str,
    /// The variable that makes Python's package outrank every other setting.
    pub(crate) python_switch: Option<&'static str>,
    /// The variables that name an install's folder, in order of rank.
    pub(crate) folder_settings: &'static [&'static str],
    pub(crate) pkg_config: &'static [&'static str],
    /// The file name under which `ld.so.cache` lists the library.
    pub(crate) main_file: &'static str,
}

impl Package {
    /// PyTorch's C++ library.
    pub const TORCH: Self = Self {
        name: "torch",
        title: "libtorch",
        setting: vars::LIBTORCH,
        python_switch: Some(vars::LIBTORCH_USE_PYTORCH),
        folder_settings: &[vars::LIBTORCH_LIB, vars::LIBTORCH],
        pkg_config: &["libtorch", "torch"],
        main_file: "libtorch_cpu.so",
    };

    /// TensorFlow's C library.
    pub const TENSORFLOW: Self = Self {
        name: "tensorflow",
        title: "TensorFlow",
        setting: vars::TENSORFLOW_DIR,
        python_switch: None,
        folder_settings: &[vars::TENSORFLOW_DIR],
        pkg_config: &["tensorflow"],
        main_file: "libtensorflow.so.2",
    };

    /// Returns the library that has this name or title, in any case of letters.
    pub fn named(word: &str) -> Option<Self> {
        let is_named = |one: &Self| [one.name, one.title].iter().any(|name| word.eq_ignore_ascii_case(name));
        [Self::TORCH, Self::TENSORFLOW].into_iter().find(is_named)
    }

    /// Returns whether a setting, valid or not, says which install of this library to take.
    pub fn is_set(&self, env: &Env) -> bool {
        self.python_switch.is_some_and(|name| !matches!(env.flag(name), Ok(None | Some(false))))
            || self.folder_settings.iter().any(|name| !matches!(env.text(name), Ok(None)))
    }
}
