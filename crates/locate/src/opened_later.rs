//! The libraries that others open with `dlopen` long after the start, and that no `DT_NEEDED` entry names.

use crate::files::stem_of;
use tensorlink_inspect::{Format, SharedObject};

/// The libraries that TensorFlow's CUDA build opens. It needs none of them to start.
const TENSORFLOW: &[&str] = &[
    "libcudart.so",
    "libcublas.so",
    "libcublasLt.so",
    "libcudnn.so",
    "libcufft.so",
    "libcusolver.so",
    "libcusparse.so",
    "libcurand.so",
    "libnccl.so",
    "libnvrtc.so",
    "libnvJitLink.so",
    "libcupti.so",
];

/// Returns the prefixes of the file names that a library opens with `dlopen`, as far as they are known.
pub fn opened_later(object: &SharedObject) -> &'static [&'static str] {
    match stem_of(object) {
        // Only torch_cuda.dll is sure to be imported, so it also lists what the other DLLs open.
        "torch_cuda" if object.format() == Format::Pe => {
            &["caffe2_nvrtc.dll", "cudnn", "cublasLt", "nvrtc", "nvJitLink", "zlibwapi"]
        }
        "torch_cuda" | "torch_cuda_cu" => &[
            "libtorch_cuda_linalg.so",
            "libcaffe2_nvrtc.so",
            "libnvfuser_codegen.so",
            "libnvrtc.so",
            "libnvJitLink.so",
        ],
        "torch_hip" => &["libcaffe2_nvrtc.so"],
        "cudnn" => &["libcudnn_", "libcublasLt.so", "libnvrtc.so"],
        "nvrtc" => &["libnvrtc-builtins.so"],
        "cupti" => &["libnvperf_host.so", "libnvperf_target.so"],
        "nvshmem_host" => &["nvshmem_bootstrap_uid.so", "nvshmem_transport_ibrc.so"],
        "mkl_rt" | "mkl_core" => &["libmkl_"],
        "tensorflow" | "tensorflow_cc" if object.has_section(".nv_fatbin").unwrap_or(false) => TENSORFLOW,
        _ => &[],
    }
}
