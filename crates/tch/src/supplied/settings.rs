//! Seeds, threads, CUDA, and what libtorch was built with.

use crate::error::{Result, done, get};
use std::ffi::{CStr, c_int};
use tensorlink_sys::torch::*;

pub unsafe fn at_set_qengine(engine: c_int) -> Result {
    let name = [c"none", c"fbgemm", c"qnnpack"].get(engine as usize).copied();
    done(tl_set_quantized_engine(name.ok_or_else(|| format!("{engine} is not a quantized engine"))?.as_ptr()))
}

unsafe fn capability(name: &CStr) -> Result<i64> {
    get(|out| tl_capability(name.as_ptr(), out))
}

pub unsafe fn at_manual_seed(seed: i64) -> Result {
    done(tl_manual_seed(seed.cast_unsigned()))
}

pub unsafe fn at_get_num_threads() -> Result<c_int> {
    get(|out| tl_threads(out))
}

pub unsafe fn at_set_num_threads(count: c_int) -> Result {
    done(tl_set_threads(count))
}

pub unsafe fn at_get_num_interop_threads() -> Result<c_int> {
    get(|out| tl_interop_threads(out))
}

pub unsafe fn at_set_num_interop_threads(count: c_int) -> Result {
    done(tl_set_interop_threads(count))
}

pub unsafe fn atc_cuda_device_count() -> Result<c_int> {
    get(|out| tl_cuda_device_count(out))
}

pub unsafe fn atc_cuda_is_available() -> Result<bool> {
    get(|out| tl_cuda_is_available(out))
}

pub unsafe fn atc_cudnn_is_available() -> Result<bool> {
    get(|out| tl_cudnn_is_available(out))
}

pub unsafe fn atc_manual_seed(seed: u64) -> Result {
    done(tl_cuda_manual_seed(seed))
}

pub unsafe fn atc_manual_seed_all(seed: u64) -> Result {
    done(tl_cuda_manual_seed_all(seed))
}

pub unsafe fn atc_synchronize(index: i64) -> Result {
    done(tl_cuda_synchronize(index.clamp(-1, i32::MAX.into()) as i32))
}

pub unsafe fn atc_user_enabled_cudnn() -> Result<bool> {
    get(|out| tl_cudnn_enabled(out))
}

pub unsafe fn atc_set_user_enabled_cudnn(enabled: bool) -> Result {
    done(tl_cudnn_set_enabled(enabled))
}

pub unsafe fn atc_set_benchmark_cudnn(enabled: bool) -> Result {
    done(tl_cudnn_set_benchmark(enabled))
}

pub unsafe fn at_context_has_openmp() -> Result<bool> {
    Ok(capability(c"openmp")? != 0)
}

pub unsafe fn at_context_has_mkl() -> Result<bool> {
    Ok(capability(c"mkl")? != 0)
}

pub unsafe fn at_context_has_lapack() -> Result<bool> {
    Ok(capability(c"lapack")? != 0)
}

pub unsafe fn at_context_has_mkldnn() -> Result<bool> {
    Ok(capability(c"mkldnn")? != 0)
}

pub unsafe fn at_context_has_magma() -> Result<bool> {
    Ok(capability(c"magma")? != 0)
}

pub unsafe fn at_context_has_cuda() -> Result<bool> {
    Ok(capability(c"cuda")? != 0)
}

pub unsafe fn at_context_has_cudart() -> Result<bool> {
    Ok(capability(c"cudart")? != 0)
}

pub unsafe fn at_context_has_cusolver() -> Result<bool> {
    Ok(capability(c"cusolver")? != 0)
}

pub unsafe fn at_context_has_hip() -> Result<bool> {
    Ok(capability(c"hip")? != 0)
}

pub unsafe fn at_context_has_ipu() -> Result<bool> {
    Ok(capability(c"ipu")? != 0)
}

pub unsafe fn at_context_has_xla() -> Result<bool> {
    Ok(capability(c"xla")? != 0)
}

pub unsafe fn at_context_has_lazy() -> Result<bool> {
    Ok(capability(c"lazy")? != 0)
}

pub unsafe fn at_context_has_mps() -> Result<bool> {
    Ok(capability(c"mps")? != 0)
}

pub unsafe fn at_context_has_ort() -> Result<bool> {
    Ok(capability(c"maia")? != 0)
}

pub unsafe fn at_context_version_cudnn() -> Result<i64> {
    capability(c"cudnn_version")
}

pub unsafe fn at_context_version_cudart() -> Result<i64> {
    capability(c"cudart_version")
}
