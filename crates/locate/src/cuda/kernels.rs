//! Reads which GPUs a library has kernels for, from the fat binaries that NVIDIA's compiler embeds in it.

use super::Gpu;
use crate::{Error, Package, Result};
use std::collections::BTreeSet;
use std::fmt;
use tensorlink_inspect::{Arch, Format, SharedObject};

/// The compute capability of a GPU, with its two numbers joined: 86 stands for 8.6. It displays as `sm_86`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capability(pub u32);

/// The architectures that a library was compiled for. It displays as `sm_80, sm_90, compute_90`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Kernels {
    /// Machine code, which runs only on GPUs that are close to its own.
    machine_code: BTreeSet<u32>,
    /// PTX, which the driver compiles for any GPU that is not older.
    ptx: BTreeSet<u32>,
    /// Whether the code is known to be from before CUDA 13.2, when that for other GPUs did not run on Xavier and Orin.
    predates_jetson: bool,
}

/// The GPUs of the Jetson boards up to Orin. Code for one of them runs on no other GPU.
const JETSON: [u32; 4] = [53, 62, 72, 87];
/// The two numbers of Thor, which CUDA 13 renamed.
const THOR: [u32; 2] = [101, 110];

/// The machine code in PyTorch's wheels for each processor, as `torch.cuda.PYTORCH_RELEASES_CODE_CC` lists it.
const WHEELS: [(&str, &str, &[u32]); 5] = [
    ("x86_64", "cu126", &[50, 60, 70, 75, 80, 86, 90]),
    ("x86_64", "cu130", &[75, 80, 86, 90, 100, 120]),
    ("aarch64", "cu126", &[80, 90]),
    ("aarch64", "cu130", &[80, 90, 100, 110, 120]),
    ("aarch64", "cu132", &[80, 90, 100, 110, 120]),
];

/// Each source file has a fat binary of its own. A few are compiled for special GPUs alone, so this many are compared.
const SAMPLES: usize = 15;

impl Kernels {
    /// Reads the architectures that most of a library's kernels have. Returns `None` if it has no readable ones.
    pub fn of(library: &SharedObject) -> Option<Self> {
        // PE cuts the names of sections at eight letters.
        let name = if library.format() == Format::Pe { ".nv_fatb" } else { ".nv_fatbin" };
        let mut rest = library.section(name).ok()??;
        let samples = std::iter::from_fn(|| next_fat_binary(&mut rest));
        let samples: Vec<_> = samples.filter(|one| *one != Self::default()).take(SAMPLES).collect();
        samples.iter().max_by_key(|one| samples.iter().filter(|other| other == one).count()).cloned()
    }

    /// Notes the release of CUDA that the kernels were compiled with, if it is known.
    pub fn with_release(self, cuda: Option<(u32, u32)>) -> Self {
        Self { predates_jetson: cuda.is_some_and(|release| release < (13, 2)), ..self }
    }

    /// Returns nvcc's names for the machine code and the PTX, such as `sm_90` and `compute_90`.
    pub fn codes(&self) -> Vec<String> {
        let machine_code = self.machine_code.iter().map(|number| format!("sm_{number}"));
        machine_code.chain(self.ptx.iter().map(|number| format!("compute_{number}"))).collect()
    }

    /// Returns whether a GPU can run these kernels.
    pub fn run_on(&self, Capability(gpu): Capability) -> bool {
        self.machine_code.iter().any(|code| self.fits(*code, gpu)) || self.ptx.range(..=gpu).next().is_some()
    }

    /// Decides on machine code as `DEVICE_REQUIREMENT` of Python's `torch.cuda` does.
    fn fits(&self, code: u32, gpu: u32) -> bool {
        if THOR.contains(&code) || THOR.contains(&gpu) {
            return THOR.contains(&code) && THOR.contains(&gpu);
        }
        let needs_own_code = matches!(gpu, 53 | 62) || (JETSON.contains(&gpu) && self.predates_jetson);
        if JETSON.contains(&code) || needs_own_code {
            return code == gpu;
        }
        code / 10 == gpu / 10 && code <= gpu
    }

    /// Fails, naming the architectures of both and a build that fits, if a GPU is known not to run these kernels.
    pub fn check(&self, gpu: &Gpu, package: &Package, arch: Arch) -> Result<()> {
        gpu.capability.filter(|capability| !self.run_on(*capability)).map_or(Ok(()), |capability| {
            Err(Error::new(format_args!("this {} has no kernels for {gpu}", package.title))
                .with("it has", self)
                .help(capability.build_advice(package, arch)))
        })
    }
}

impl Capability {
    /// Returns advice on where to get a build of a library that has kernels for this GPU.
    pub(crate) fn build_advice(self, package: &Package, arch: Arch) -> String {
        if *package == Package::TENSORFLOW {
            return "use a release of TensorFlow that has kernels for that GPU, or build one from source".to_owned();
        }
        let fits = |wheel: &str, codes: &[u32]| {
            let mut kernels = Kernels::default().with_release(super::release_of(wheel));
            kernels.machine_code.extend(codes.iter().copied());
            kernels.run_on(self)
        };
        match WHEELS.iter().find(|(own, wheel, codes)| *own == arch.to_string() && fits(wheel, codes)) {
            Some((_, wheel, _)) => format!("install PyTorch's {wheel} wheel, which has kernels for that GPU"),
            None => "use a release of PyTorch that has kernels for that GPU, or build one with TORCH_CUDA_ARCH_LIST"
                .to_owned(),
        }
    }
}

/// Reads one fat binary: a header with a magic number and the size, and then one entry for each architecture.
fn next_fat_binary(rest: &mut &[u8]) -> Option<Kernels> {
    const MAGIC: usize = 0xba55_ed50;
    let number = |bytes: &[u8], at: usize, length: usize| {
        let value = bytes.get(at..at + length)?.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte));
        usize::try_from(value).ok()
    };
    // The linker may leave zeros between two of them.
    let start = &rest[rest.iter().position(|byte| *byte != 0)?..];
    number(start, 0, 4).filter(|magic| *magic == MAGIC)?;
    let (mut entries, after) = start.get(number(start, 6, 2)?.max(16)..)?.split_at_checked(number(start, 8, 8)?)?;
    *rest = after;
    let mut kernels = Kernels::default();
    while !entries.is_empty() {
        let architecture = number(entries, 28, 4)? as u32;
        match number(entries, 0, 2)? {
            1 => kernels.ptx.insert(architecture),
            2 => kernels.machine_code.insert(architecture),
            _ => false,
        };
        entries = entries.get(number(entries, 4, 4)?.max(32).checked_add(number(entries, 8, 8)?)?..)?;
    }
    Some(kernels)
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

impl fmt::Display for Kernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.codes().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(code: u32, cuda: (u32, u32), gpu: u32) -> bool {
        Kernels { machine_code: [code].into(), ..Kernels::default() }.with_release(Some(cuda)).run_on(Capability(gpu))
    }

    #[test]
    fn orin_runs_the_code_of_other_gpus_only_from_cuda_13_2_on() {
        for code in [80, 86] {
            assert_eq!([(12, 6), (13, 0), (13, 2)].map(|cuda| runs(code, cuda, 87)), [false, false, true]);
            assert!(runs(code, (12, 6), 89));
        }
        assert!(runs(87, (12, 6), 87) && !runs(87, (13, 2), 89));
        assert!(Capability(87).build_advice(&Package::TORCH, Arch::from_triple("aarch64").unwrap()).contains("cu132"));
    }

    #[test]
    fn thor_has_two_numbers() {
        assert!(runs(110, (13, 0), 101) && runs(101, (12, 8), 110));
        assert!(!runs(100, (13, 2), 101) && !runs(101, (12, 8), 103) && runs(100, (13, 2), 103));
    }
}
