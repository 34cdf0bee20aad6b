#ifndef TENSORLINK_TORCH_MODE_H
#define TENSORLINK_TORCH_MODE_H

#include "tensor.h"

/// A guard that keeps a mode set on one thread. Free modes on that thread, in reverse order of creation.
typedef struct tl_mode tl_mode;

/// Turns the recording of gradients on or off; off is Python's `no_grad`. The caller owns the mode.
TL_API tl_error *tl_mode_grad(bool enabled, tl_mode **out) TL_NOEXCEPT;

/// Enters or leaves inference mode. The caller owns the mode.
TL_API tl_error *tl_mode_inference(bool enabled, tl_mode **out) TL_NOEXCEPT;

/// Turns autocast to `dtype` (float16 or bfloat16) on or off for one device type. The caller owns the mode.
TL_API tl_error *tl_mode_autocast(tl_device_type kind, tl_dtype dtype, bool enabled, tl_mode **out) TL_NOEXCEPT;

/// Restores the setting that was in effect before the mode was created, and frees the mode.
TL_API void tl_mode_free(tl_mode *mode) TL_NOEXCEPT;

/// Turns the recording of gradients on or off for the calling thread, with no guard.
TL_API tl_error *tl_mode_set_grad(bool enabled) TL_NOEXCEPT;

/// Turns autocast on or off for the calling thread and one device type, with no guard. The dtype stays as it is.
TL_API tl_error *tl_mode_set_autocast(tl_device_type kind, bool enabled) TL_NOEXCEPT;

/// Counts that the calling thread enters or leaves a region of autocast, and returns how many it is then in. A caller
/// of `tl_mode_set_autocast` should call `tl_autocast_clear_cache` when the count returns to 0.
TL_API tl_error *tl_autocast_nest(bool enters, int32_t *out) TL_NOEXCEPT;

/// Frees the cast copies of weights that autocast keeps. They go stale once the weights change.
TL_API tl_error *tl_autocast_clear_cache(void) TL_NOEXCEPT;

/// Returns whether the calling thread records gradients.
TL_API tl_error *tl_mode_is_grad(bool *out) TL_NOEXCEPT;

/// Returns whether the calling thread is in inference mode.
TL_API tl_error *tl_mode_is_inference(bool *out) TL_NOEXCEPT;

/// Returns whether the calling thread has autocast on for a device type.
TL_API tl_error *tl_mode_is_autocast(tl_device_type kind, bool *out) TL_NOEXCEPT;

/// Returns the number of threads that one operator may use (intra-op threads).
TL_API tl_error *tl_threads(int32_t *out) TL_NOEXCEPT;

/// Sets the number of intra-op threads, from 1 to 1024. It holds for every thread, from its next call on.
TL_API tl_error *tl_set_threads(int32_t count) TL_NOEXCEPT;

/// Returns the number of threads that run TorchScript's forked tasks (inter-op threads).
TL_API tl_error *tl_interop_threads(int32_t *out) TL_NOEXCEPT;

/// Sets the number of inter-op threads, from 1 to 1024. libtorch allows this only once, before any forked task runs.
TL_API tl_error *tl_set_interop_threads(int32_t count) TL_NOEXCEPT;

/// A switch of the whole process: one of the `TL_FLAG_` constants. Set it while no other thread calls libtorch.
typedef int32_t tl_flag;

#define TL_FLAG_DETERMINISTIC 1
#define TL_FLAG_DETERMINISTIC_WARN_ONLY 2
#define TL_FLAG_CUDNN_BENCHMARK 3
#define TL_FLAG_CUDNN_DETERMINISTIC 4
#define TL_FLAG_CUDNN_TF32 5

/// Returns whether a flag is on.
TL_API tl_error *tl_flag_get(tl_flag flag, bool *out) TL_NOEXCEPT;

/// Turns a flag on or off. With `TL_FLAG_DETERMINISTIC`, an operator that has no deterministic kernel fails, or only
/// warns if `TL_FLAG_DETERMINISTIC_WARN_ONLY` is on too.
TL_API tl_error *tl_flag_set(tl_flag flag, bool enabled) TL_NOEXCEPT;

/// How exactly float32 matrices are multiplied: one of the `TL_PRECISION_` constants.
typedef int32_t tl_precision;

#define TL_PRECISION_HIGHEST 0
#define TL_PRECISION_HIGH 1
#define TL_PRECISION_MEDIUM 2

/// Returns the precision of float32 matrix products.
TL_API tl_error *tl_matmul_precision(tl_precision *out) TL_NOEXCEPT;

/// Sets the precision of float32 matrix products, for the whole process. `TL_PRECISION_HIGH` allows TF32, and
/// `TL_PRECISION_MEDIUM` also bfloat16. Set it while no other thread calls libtorch.
TL_API tl_error *tl_set_matmul_precision(tl_precision precision) TL_NOEXCEPT;

/// Chooses the kernels of quantized operators, for the whole process: `none`, `fbgemm`, `qnnpack`, `onednn` or `x86`.
/// Fails with `TL_ERROR_UNSUPPORTED`, and lists the choices, if this libtorch has no such engine.
TL_API tl_error *tl_set_quantized_engine(const char *name) TL_NOEXCEPT;

/// Returns 1 if libtorch has a part, and otherwise 0. The names are `openmp`, `mkl`, `mkldnn`, `lapack`, `cuda`,
/// `cudart`, `cudnn`, `cusolver`, `magma`, `hip`, `mps`, `ipu`, `xla`, `lazy` and `maia`. The names `cudart_version`
/// and `cudnn_version` give a number, and fail without CUDA. Fails with `TL_ERROR_NOT_FOUND` for any other name.
TL_API tl_error *tl_capability(const char *name, int64_t *out) TL_NOEXCEPT;

#endif
