//! Detects libtorch's registrars (the static initializers that register a backend) in linked code.

use crate::Result;
use crate::verify::program::Program;
use std::path::{Path, PathBuf};
use tensorlink_inspect::{Format, SharedObject};
use tensorlink_locate::Backend;
use tensorlink_locate::Version;
use tensorlink_locate::files::stem_of;
use tensorlink_locate::torch::header_version;

/// One part of a backend: its device guard, its hooks or its kernels.
pub struct Part {
    pub name: &'static str,
    /// The start of the name, after `lib`, of the shared library that registers this part.
    pub library: &'static str,
    /// Functions defined beside the registrar. The library must export one of them. MSVC's names start with `?`.
    pub exports: &'static [&'static str],
    pub in_static: Trace,
}

/// The evidence that a registrar was linked statically. It survives stripping.
pub enum Trace {
    /// A static initializer constructs this class. The name alone proves nothing: any user of its header has it.
    Constructed(&'static str),
    /// The end of the name of a class that only the registrar's own object file defines.
    Class(&'static str),
    /// The registrar's source file name, which it passes to the dispatcher: `<name>.cpp` or `<name>_0.cpp`.
    Source(&'static str),
}

const CPU: &[&str] = &["_ZN2at3cpu3sinERKNS_6TensorE", "?sin@cpu@at@@YA?AVTensor@2@AEBV32@@Z"];
const CUDA_HOOKS: &[&str] =
    &["_ZN2at4cuda26getCurrentDevicePropertiesEv", "?getCurrentDeviceProperties@cuda@at@@YAPEAUcudaDeviceProp@@XZ"];
const CUDA_KERNELS: &[&str] = &["_ZN2at4cuda3sinERKNS_6TensorE", "?sin@cuda@at@@YA?AVTensor@2@AEBV32@@Z"];
const MPS: &[&str] = &["_ZN2at3mps3sinERKNS_6TensorE"];
const CUDA_GUARD: &[&str] = &["_ZN3c104cuda12device_countEv", "?device_count@cuda@c10@@YACXZ"];
const ROCM_GUARD: &[&str] = &["_ZN3c103hip12device_countEv", CUDA_GUARD[0]];
const XPU_GUARD: &[&str] = &["_ZN3c103xpu12device_countEv", "?device_count@xpu@c10@@YACXZ"];
const XPU_KERNELS: &[&str] = &["_ZN2at3xpu3sinERKNS_6TensorE", "?sin@xpu@at@@YA?AVTensor@2@AEBV32@@Z"];
const CPU_GUARD_CLASS: &str = "N3c104impl19NoOpDeviceGuardImplILNS_10DeviceTypeE0EEE";

const fn part(name: &'static str, library: &'static str, exports: &'static [&'static str], in_static: Trace) -> Part {
    Part { name, library, exports, in_static }
}

/// The parts of each backend. The kernels must be the last part.
const BACKENDS: [(Backend, &[Part]); 4] = [
    (
        Backend::Cpu,
        &[
            part("guard", "torch_cpu", CPU, Trace::Constructed(CPU_GUARD_CLASS)),
            part("kernels", "torch_cpu", CPU, Trace::Source("RegisterCPU")),
        ],
    ),
    (
        Backend::Cuda,
        &[
            part("guard", "c10_cuda", CUDA_GUARD, Trace::Constructed("N3c104cuda4impl13CUDAGuardImplE")),
            part("hooks", "torch_cuda", CUDA_HOOKS, Trace::Class("9CUDAHooksE")),
            part("kernels", "torch_cuda", CUDA_KERNELS, Trace::Source("RegisterCUDA")),
        ],
    ),
    (
        Backend::Rocm,
        &[
            part("guard", "c10_hip", ROCM_GUARD, Trace::Constructed("N3c103hip30HIPGuardImplMasqueradingAsCUDAE")),
            part("kernels", "torch_hip", CUDA_KERNELS, Trace::Class("30HIPGuardImplMasqueradingAsCUDAE")),
        ],
    ),
    (
        Backend::Xpu,
        &[
            part("guard", "c10_xpu", XPU_GUARD, Trace::Constructed("N3c103xpu4impl12XPUGuardImplE")),
            part("kernels", "torch_xpu", XPU_KERNELS, Trace::Source("RegisterXPU")),
        ],
    ),
];

/// The backends that libtorch can have on macOS.
const ON_MACOS: [(Backend, &[Part]); 2] = [
    BACKENDS[0],
    (
        Backend::Mps,
        &[
            part("guard", "torch_cpu", MPS, Trace::Constructed("N2at3mps12MPSGuardImplE")),
            part("kernels", "torch_cpu", MPS, Trace::Source("RegisterMPS")),
        ],
    ),
];

pub fn backends(format: Format) -> &'static [(Backend, &'static [Part])] {
    if format == Format::MachO { &ON_MACOS } else { &BACKENDS }
}

/// Returns whether `stem` (a name without `lib`) is a libtorch library that contains or depends on a backend.
pub fn is_own(stem: &str) -> bool {
    let mut parts = BACKENDS.iter().flat_map(|(_, parts)| *parts);
    matches!(stem, "torch" | "c10") || parts.any(|part| part.is_library(stem))
}

/// Searches for a string that ends in `end`. The NUL is added at run time, so this tool does not match itself.
fn has_string(object: &SharedObject, end: &str) -> Result<bool> {
    Ok(object.has_constant(&[end.as_bytes(), b"\0"].concat())?)
}

/// Returns whether libtorch's core is statically linked into `object`.
pub fn has_static_core(object: &SharedObject) -> Result<bool> {
    has_string(object, "N3c1019UndefinedTensorImplE")
}

impl Part {
    /// Returns whether `stem` names this part's library. Before 2.0, CUDA's could be split into `_cu` and `_cpp`.
    pub fn is_library(&self, stem: &str) -> bool {
        matches!(stem.strip_prefix(self.library), Some("" | "_cu" | "_cpp"))
    }

    /// Returns whether the program's shared libraries or `static_hosts` register this part, or `None` if unknown.
    pub fn is_in(&self, program: &Program, static_hosts: &[&SharedObject]) -> Result<Option<bool>> {
        let mut answers = Vec::new();
        for object in program.objects().filter(|object| self.is_library(stem_of(object))) {
            let symbols = object.symbols()?;
            // A library with the right name but none of the expected exports proves nothing either way.
            answers.push(self.exports.iter().any(|name| symbols.defines(name.as_bytes())).then_some(true));
        }
        for host in static_hosts {
            answers.push(match self.in_static {
                Trace::Constructed(class) => host.constructs_at_start(class)?,
                Trace::Class(end) => Some(has_string(host, end)?),
                Trace::Source(file) => {
                    Some(has_string(host, &format!("{file}.cpp"))? || has_string(host, &format!("{file}_0.cpp"))?)
                }
            });
        }
        let strongest = [Some(true), None].into_iter().find(|answer| answers.contains(answer));
        Ok(strongest.unwrap_or_else(|| program.without_evidence()))
    }
}

/// Returns the folder and version of the headers that a file was compiled with, if they still exist.
/// Assertions in the headers embed their own paths in the file.
pub fn headers_of(program: &Program, object: &SharedObject) -> Result<Option<(PathBuf, Version)>> {
    const MAX_TRIED: usize = 64;
    let mut dirs = Vec::new();
    for data in object.constants()? {
        let needles = [b"/include/c10", b"/include\\c10", b"\\include/c10", b"\\include\\c10"];
        let needles = &needles[..if object.format() == Format::Pe { 4 } else { 1 }];
        for at in needles.iter().flat_map(|needle| memchr::memmem::find_iter(data, *needle)).take(MAX_TRIED) {
            let before = &data[at.saturating_sub(4096)..at + "/include".len()];
            dirs.extend(before.rsplit(|byte| *byte == 0).next().and_then(|dir| str::from_utf8(dir).ok()));
        }
    }
    dirs.dedup();
    let mut dirs = dirs.into_iter().filter(|dir| Path::new(dir).has_root()).map(|dir| program.root.join(dir));
    Ok(dirs.find_map(|dir| header_version(&program.root.real(&dir)?).map(|version| (dir, version))))
}
