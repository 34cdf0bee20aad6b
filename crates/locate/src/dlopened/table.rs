//! What each library opens after the start. Every row follows that library's loading code, or the names in its file.

use crate::Backend;
use crate::files::{self, stem_of};
use tensorlink_inspect::{Format, SharedObject};

/// What one library opens later.
#[derive(Clone, Copy)]
pub(super) struct Opens {
    /// The backend that fails without these files.
    pub backend: Backend,
    /// The starts of the names of the libraries that it cannot do without, provided that its code names them.
    pub needed: &'static [&'static str],
    /// The starts of the names of the libraries that it uses if they are there.
    pub optional: &'static [&'static str],
    /// The files and folders that it reads, as paths from the folder of the library that opens them.
    pub data: &'static [Data],
    pub way: Way,
}

/// How a library opens another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// It hands the bare name to the loader.
    ByName,
    /// It has the library of this stem hand the name to the loader, so that the other's search path applies.
    Through(&'static str),
    /// It tries its own folder first.
    Beside,
}

/// A file or folder that is no library.
pub(super) struct Data {
    pub path: &'static str,
    /// Other places in which the library looks for it.
    pub fallbacks: &'static [&'static str],
    /// If the library's code has this text, it cannot do without the file.
    pub witness: Option<&'static str>,
}

const fn opens(backend: Backend, needed: &'static [&'static str], optional: &'static [&'static str]) -> Opens {
    Opens { backend, needed, optional, data: &[], way: Way::ByName }
}

const fn rocm_kernels(data: &'static [Data]) -> Opens {
    Opens { data, ..opens(Backend::Rocm, &[], &[]) }
}

const fn folder(path: &'static str, witness: Option<&'static str>) -> Data {
    Data { path, fallbacks: &[], witness }
}

/// libtorch opens libraries with `at::DynamicLibrary`, whose code is in `libtorch_cpu`.
const TORCH_CUDA: Opens = Opens {
    way: Way::Through("torch_cpu"),
    ..opens(
        Backend::Cuda,
        &["libtorch_cuda_linalg.so", "libnvrtc.so"],
        &["libcaffe2_nvrtc.so", "libnvfuser_codegen.so", "libnvJitLink.so"],
    )
};
const TORCH_ROCM: Opens = Opens { way: TORCH_CUDA.way, ..opens(Backend::Rocm, &["libcaffe2_nvrtc.so"], &[]) };

/// On Windows only `torch_cuda.dll` is sure to be imported, so its row also has what the other DLLs open.
const TORCH_CUDA_DLL: Opens = Opens {
    way: Way::Beside,
    ..opens(Backend::Cuda, &["caffe2_nvrtc.dll"], &["cudnn", "cublasLt", "nvrtc", "nvJitLink", "zlibwapi"])
};

/// The first four parts are those of cuDNN 9, and the others those of cuDNN 8.
const CUDNN: Opens = opens(
    Backend::Cuda,
    &[
        "libcudnn_graph.so",
        "libcudnn_ops.so",
        "libcudnn_cnn.so",
        "libcudnn_adv.so",
        "libcudnn_ops_infer.so",
        "libcudnn_ops_train.so",
        "libcudnn_cnn_infer.so",
        "libcudnn_cnn_train.so",
        "libcudnn_adv_infer.so",
        "libcudnn_adv_train.so",
    ],
    &["libcudnn_", "libcublasLt.so", "libnvrtc.so"],
);
const CUDNN_GRAPH: Opens = opens(
    Backend::Cuda,
    &[
        "libcudnn_engines_precompiled.so",
        "libcudnn_engines_runtime_compiled.so",
        "libcudnn_heuristic.so",
        "libnvrtc.so",
    ],
    &["libcudnn_engines_"],
);
const NVRTC: Opens = opens(Backend::Cuda, &["libnvrtc-builtins.so"], &[]);
const CUPTI: Opens = opens(Backend::Cuda, &[], &["libnvperf_host.so", "libnvperf_target.so"]);
const NVSHMEM: Opens = opens(Backend::Cuda, &[], &["nvshmem_bootstrap_uid.so", "nvshmem_transport_ibrc.so"]);

/// MKL has one library of kernels for each generation of processors, and `def` is the one that runs on all.
const MKL_CORE: Opens = Opens { way: Way::Beside, ..opens(Backend::Cpu, &["libmkl_def.so"], &["libmkl_"]) };
const MKL_RT: Opens = Opens { needed: &["libmkl_core.so"], ..MKL_CORE };
const MKL_DLL: Opens = Opens { needed: &[], optional: &["mkl_"], ..MKL_CORE };

const ROCBLAS: Opens = rocm_kernels(&[folder("rocblas/library", Some("/rocblas/library"))]);
const HIPBLASLT: Opens = rocm_kernels(&[folder("hipblaslt/library", Some("/hipblaslt/library"))]);
const HIPSPARSELT: Opens = rocm_kernels(&[folder("hipsparselt/library", None)]);
const AOTRITON: Opens = rocm_kernels(&[folder("aotriton.images", None)]);
const MIOPEN: Opens = rocm_kernels(&[folder("../share/miopen/db", None)]);

/// SYCL reaches each kind of device through an adapter.
const UNIFIED_RUNTIME: Opens = Opens { way: Way::Beside, ..opens(Backend::Xpu, &[], &["libur_adapter_"]) };

/// TensorFlow's CUDA build needs none of these to start. If a needed one is missing, it ignores every GPU.
const TENSORFLOW: Opens = Opens {
    way: Way::Through("tensorflow_framework"),
    data: &[
        Data {
            path: "../nvidia/cuda_nvcc/nvvm/libdevice",
            fallbacks: &[
                "/usr/local/cuda/nvvm/libdevice",
                "/opt/cuda/nvvm/libdevice",
                "/usr/lib/cuda/nvvm/libdevice",
                "cuda/nvvm/libdevice",
                "../nvvm/libdevice",
                "../../../../nvvm/libdevice",
            ],
            witness: Some("libdevice"),
        },
        Data {
            path: "../nvidia/cuda_nvcc/bin/ptxas",
            fallbacks: &[
                "/usr/local/cuda/bin/ptxas",
                "/opt/cuda/bin/ptxas",
                "/usr/bin/ptxas",
                "../bin/ptxas",
                "../../../../bin/ptxas",
            ],
            witness: Some("ptxas"),
        },
        Data { path: "../nvidia/cuda_nvcc/bin/nvlink", fallbacks: &["/usr/local/cuda/bin/nvlink"], witness: None },
    ],
    ..opens(
        Backend::Cuda,
        &[
            "libcudart.so",
            "libcublas.so",
            "libcublasLt.so",
            "libcudnn.so",
            "libcufft.so",
            "libcusolver.so",
            "libcusparse.so",
        ],
        &["libcurand.so", "libnccl.so", "libnvrtc.so", "libnvJitLink.so", "libcupti.so", "libnvshmem_host.so"],
    )
};

/// Returns what a library opens later, if that is known.
pub(super) fn of(object: &SharedObject) -> Option<Opens> {
    let stem = stem_of(object);
    if object.format() == Format::Pe {
        return match files::name(object.path()).split('.').next()? {
            "torch_cuda" => Some(TORCH_CUDA_DLL),
            "mkl_rt" | "mkl_core" => Some(MKL_DLL),
            _ => None,
        };
    }
    Some(match stem {
        "torch_cuda" | "torch_cuda_cu" => TORCH_CUDA,
        "torch_hip" => TORCH_ROCM,
        "cudnn" => CUDNN,
        "cudnn_graph" => CUDNN_GRAPH,
        "nvrtc" => NVRTC,
        "cupti" => CUPTI,
        "nvshmem_host" => NVSHMEM,
        "mkl_rt" => MKL_RT,
        "mkl_core" => MKL_CORE,
        "rocblas" => ROCBLAS,
        "hipblaslt" => HIPBLASLT,
        "hipsparselt" => HIPSPARSELT,
        "aotriton_v2" => AOTRITON,
        "MIOpen" => MIOPEN,
        "ur_loader" => UNIFIED_RUNTIME,
        "tensorflow" | "tensorflow_cc" if object.has_section(".nv_fatbin").unwrap_or(false) => TENSORFLOW,
        _ => return None,
    })
}
