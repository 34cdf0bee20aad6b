//! NVIDIA's libraries, their driver, and the GPUs that a build has kernels for.

mod driver;
mod kernels;

pub use driver::{Driver, Gpu};
pub use kernels::{Capability, Kernels};

use crate::files::stem;

/// The stem of each library that the wheels of torch take from NVIDIA, with the name of its package after `nvidia-`.
/// Python's `import torch` opens these by their paths, so that no copy on `LD_LIBRARY_PATH` can take their place.
const TOOLKIT: [(&str, &str); 15] = [
    ("cublas", "cublas"),
    ("cublasLt", "cublas"),
    ("cudart", "cuda-runtime"),
    ("cudnn", "cudnn"),
    ("cufft", "cufft"),
    ("cufile", "cufile"),
    ("cupti", "cuda-cupti"),
    ("curand", "curand"),
    ("cusolver", "cusolver"),
    ("cusparse", "cusparse"),
    ("cusparseLt", "cusparselt"),
    ("nccl", "nccl"),
    ("nvJitLink", "nvjitlink"),
    ("nvrtc", "cuda-nvrtc"),
    ("nvshmem_host", "nvshmem"),
];

/// Returns the release of CUDA that a variant names: `(13, 2)` for `cu132`.
pub fn release_of(variant: &str) -> Option<(u32, u32)> {
    variant.strip_prefix("cu")?.parse().ok().map(|number: u32| (number / 10, number % 10))
}

/// Returns whether a library is part of a GPU driver, which must come from the machine that runs the program.
pub fn is_driver(needed: &str) -> bool {
    let stem = stem(needed);
    matches!(stem, "cuda" | "nvcuda" | "nvml" | "cudadebugger" | "nvcuvid" | "nvoptix") || stem.starts_with("nvidia-")
}

/// Returns whether this names one of the libraries that the wheels of torch take from NVIDIA's packages.
pub(crate) fn is_of_toolkit(name: &str) -> bool {
    TOOLKIT.iter().any(|(library, _)| *library == stem(name))
}

/// Returns whether this names a library of NVIDIA's, or one that such a library opens.
pub fn is_nvidias(name: &str) -> bool {
    const COMPANIONS: [&str; 7] = ["cudnn_", "cufile_", "cusolverMg", "nvperf_", "nvrtc-", "nvshmem_", "nvToolsExt"];
    is_of_toolkit(name) || COMPANIONS.iter().any(|start| stem(name).starts_with(start))
}

/// Returns the major release of CUDA, for the libraries whose SONAME states it.
pub(crate) fn major_of(name: &str) -> Option<u32> {
    let is_telling = matches!(stem(name), "cudart" | "cublas" | "cublasLt" | "nvrtc" | "nvJitLink" | "cupti");
    name.split_once(".so.").filter(|_| is_telling)?.1.split('.').next()?.parse().ok()
}

/// Returns pip's names, separated by spaces, for the packages that hold NVIDIA's libraries among `names`.
/// Returns `None` if there are none, or if neither the names nor `major` tell the release of CUDA.
pub(crate) fn pip_packages(names: &[&str], major: Option<u32>) -> Option<String> {
    let major = names.iter().find_map(|name| major_of(name)).or(major)?;
    let is_wanted =
        |library: &str| names.iter().any(|name| stem(name).split(['_', '-']).next() == library.split('_').next());
    // From CUDA 13 on, only the packages that are released apart from the toolkit have the release in their names.
    let name = |package: &str| match major < 13 || matches!(package, "cudnn" | "cusparselt" | "nccl" | "nvshmem") {
        true => format!("nvidia-{package}-cu{major}"),
        false => format!("nvidia-{package}"),
    };
    let mut packages: Vec<_> = TOOLKIT.iter().filter(|row| is_wanted(row.0)).map(|row| name(row.1)).collect();
    packages.dedup();
    (!packages.is_empty()).then(|| packages.join(" "))
}
