use crate::{Env, Error, Result};
use std::fmt;

/// A kind of processor that a build of libtorch can have kernels for.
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
    pub(super) const ALL: [Self; 5] = [Self::Cpu, Self::Cuda, Self::Rocm, Self::Xpu, Self::Mps];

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

    /// The libraries that hold its registrars, users before what they use.
    /// The first has the kernels; a release may lack the others.
    pub(super) fn libraries(self) -> &'static [&'static str] {
        match self {
            Self::Cpu => &["torch_cpu", "c10"],
            Self::Cuda => &["torch_cuda", "torch_cuda_cu", "torch_cuda_cpp", "c10_cuda"],
            Self::Rocm => &["torch_hip", "c10_hip"],
            Self::Xpu => &["torch_xpu", "c10_xpu"],
            Self::Mps => &[],
        }
    }

    /// The backends that a setting lists; `all` lists none, as does an unset one.
    pub(super) fn list(env: &Env, setting: &str) -> Result<Vec<Self>> {
        let parse = |word: &String| {
            let name = if word == "hip" { "rocm" } else { word };
            Self::ALL.into_iter().find(|backend| backend.name() == name).ok_or_else(|| {
                Error::new(format_args!("{setting} names an unknown backend, {word:?}"))
                    .help(format_args!("use any of {}", names(&Self::ALL)))
            })
        };
        let words = env.list(setting)?;
        if setting == crate::vars::BACKENDS && words.iter().any(|word| word == "all") {
            return Ok(Vec::new());
        }
        words.iter().map(parse).collect()
    }
}

/// `cpu,cuda`, as a setting would list them.
pub(super) fn names(backends: &[Backend]) -> String {
    backends.iter().map(|backend| backend.name()).collect::<Vec<_>>().join(",")
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rocm => f.write_str("ROCm"),
            other => f.write_str(&other.name().to_uppercase()),
        }
    }
}
