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
    /// Machine code, which runs on the GPUs of the same major number and of the same or a later minor one.
    machine_code: BTreeSet<u32>,
    /// PTX, which the driver compiles for any GPU that is not older.
    ptx: BTreeSet<u32>,
}

/// The machine code in PyTorch's wheels for each processor, as `torch.cuda.PYTORCH_RELEASES_CODE_CC` lists it.
const WHEELS: [(&str, &str, &[u32]); 4] = [
    ("x86_64", "cu126", &[50, 60, 70, 75, 80, 86, 90]),
    ("x86_64", "cu130", &[75, 80, 86, 90, 100, 120]),
    ("aarch64", "cu126", &[80, 90]),
    ("aarch64", "cu130", &[80, 90, 100, 110, 120]),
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

    /// Returns whether a GPU can run these kernels.
    pub fn run_on(&self, Capability(gpu): Capability) -> bool {
        self.machine_code.range(gpu / 10 * 10..=gpu).next().is_some() || self.ptx.range(..=gpu).next().is_some()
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
        let fits = |codes: &[u32]| {
            let mut kernels = Kernels::default();
            kernels.machine_code.extend(codes.iter().copied());
            kernels.run_on(self)
        };
        match WHEELS.iter().find(|(own, _, codes)| *own == arch.to_string() && fits(codes)) {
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
        let machine_code = self.machine_code.iter().map(|number| format!("sm_{number}"));
        let names: Vec<_> = machine_code.chain(self.ptx.iter().map(|number| format!("compute_{number}"))).collect();
        f.write_str(&names.join(", "))
    }
}
