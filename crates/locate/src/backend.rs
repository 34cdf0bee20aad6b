use std::fmt;

/// A kind of processor that a build of a library can have kernels for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Backend {
    /// The CPU, which every build has.
    Cpu,
    /// NVIDIA GPUs.
    Cuda,
    /// AMD GPUs. libtorch gives them the device type `cuda`.
    Rocm,
    /// Intel GPUs.
    Xpu,
    /// Apple GPUs.
    Mps,
}

impl Backend {
    /// Every backend, with the CPU first.
    pub const ALL: &[Self] = &[Self::Cpu, Self::Cuda, Self::Rocm, Self::Xpu, Self::Mps];

    /// Returns the backend that settings call by this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|backend| backend.name() == if name == "hip" { "rocm" } else { name })
    }

    /// Returns the name that settings use, such as `cuda`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Rocm => "rocm",
            Self::Xpu => "xpu",
            Self::Mps => "mps",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rocm => f.write_str("ROCm"),
            other => f.write_str(&other.name().to_uppercase()),
        }
    }
}
