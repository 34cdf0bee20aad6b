use crate::search::Library;
use crate::{Env, Error, Result, vars};
use std::fmt;

/// A kind of processor that a build of a library can have kernels for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Backend {
    /// Always there.
    Cpu,
    /// NVIDIA GPUs.
    Cuda,
    /// AMD GPUs. At run time they go by the device type `cuda`.
    Rocm,
    /// Intel GPUs.
    Xpu,
    /// Apple GPUs.
    Mps,
}

impl Backend {
    pub(crate) const ALL: [Self; 5] = [Self::Cpu, Self::Cuda, Self::Rocm, Self::Xpu, Self::Mps];

    /// The backend of this name in settings.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|backend| backend.name() == if name == "hip" { "rocm" } else { name })
    }

    /// Its name in settings, such as `cuda`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Rocm => "rocm",
            Self::Xpu => "xpu",
            Self::Mps => "mps",
        }
    }

    /// The libraries of libtorch that hold its registrars, users before what they use.
    /// The first has the kernels; a release may lack the others.
    pub(crate) fn libraries(self) -> &'static [&'static str] {
        match self {
            Self::Cpu => &["torch_cpu", "c10"],
            Self::Cuda => &["torch_cuda", "torch_cuda_cu", "torch_cuda_cpp", "c10_cuda"],
            Self::Rocm => &["torch_hip", "c10_hip"],
            Self::Xpu => &["torch_xpu", "c10_xpu"],
            Self::Mps => &[],
        }
    }

    /// The backends that a setting lists for a library: those with no library's name before them, and those such as
    /// `torch:cuda`. `all` lists none, as does an unset one.
    pub(crate) fn list(env: &Env, setting: &str, library: &str) -> Result<Vec<Self>> {
        let (mut backends, mut has_all) = (Vec::new(), false);
        for word in env.list(setting)? {
            let (owner, name) = word.split_once(':').unwrap_or((library, &word));
            let owner = vars::library(owner);
            let found = Self::named(name);
            let is_all = setting == vars::BACKENDS && name == "all";
            if owner.is_none() || (found.is_none() && !is_all) {
                return Err(Error::new(format_args!("{setting} names an unknown backend, {word:?}")).help(
                    format_args!(
                        "use any of {}; for one library alone, as in torch:cuda or tensorflow:cuda",
                        names(&Self::ALL)
                    ),
                ));
            }
            if owner == Some(library) {
                backends.extend(found);
                has_all |= is_all;
            }
        }
        Ok(if has_all { Vec::new() } else { backends })
    }

    /// The error for a required backend that `install`, with `backends`, lacks. `other` is an install that has it.
    pub(crate) fn lacking<L: Library>(self, env: &Env, install: &L, backends: &[Self], other: Option<&L>) -> Error {
        let has = match backends {
            [_] => "is a CPU-only build".to_owned(),
            backends => format!("has only {}", names(backends)),
        };
        let error = Error::new(format_args!("{self} is required, but this {} {has}", L::NAME))
            .with("found", install)
            .with("required", format_args!("by {}", env.quote(vars::REQUIRE)));
        match other {
            Some(other) => error.with("also", other).help(format_args!(
                "set {} to {} to use that one",
                L::SETTING,
                other.folder().display()
            )),
            None => {
                error.help(format_args!("install a {self} build of {}, and set {} to its folder", L::NAME, L::SETTING))
            }
        }
    }
}

/// `cpu,cuda`, as a setting would list them.
pub(crate) fn names(backends: &[Backend]) -> String {
    backends.iter().map(|backend| backend.name()).collect::<Vec<_>>().join(",")
}

/// The reverse, without any name that only a later release knows.
pub(crate) fn from_names(list: &str) -> Vec<Backend> {
    Backend::ALL.into_iter().filter(|backend| list.split(',').any(|name| name == backend.name())).collect()
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rocm => f.write_str("ROCm"),
            other => f.write_str(&other.name().to_uppercase()),
        }
    }
}
