#ifndef TENSORLINK_TORCH_CUDA_H
#define TENSORLINK_TORCH_CUDA_H

#include "device.h"

/// Returns the number of CUDA devices, which is 0 without CUDA, without a driver, or without kernels for any of them.
TL_API tl_error *tl_cuda_device_count(int32_t *out) TL_NOEXCEPT;

/// Returns whether a CUDA device is usable.
TL_API tl_error *tl_cuda_is_available(bool *out) TL_NOEXCEPT;

/// Returns the first usable CUDA device, or the CPU if there is none.
TL_API tl_error *tl_cuda_if_available(tl_device *out) TL_NOEXCEPT;

/// Seeds the current CUDA device's generator. As in PyTorch, does nothing if no CUDA device is usable.
TL_API tl_error *tl_cuda_manual_seed(uint64_t seed) TL_NOEXCEPT;

/// Seeds every CUDA device's generator. Does nothing if no CUDA device is usable.
TL_API tl_error *tl_cuda_manual_seed_all(uint64_t seed) TL_NOEXCEPT;

/// Blocks until all work on a CUDA device is done; -1 is the current device. Too high an index is `TL_ERROR_INDEX`.
TL_API tl_error *tl_cuda_synchronize(int32_t index) TL_NOEXCEPT;

/// Returns whether a CUDA device is usable and libtorch has cuDNN.
TL_API tl_error *tl_cudnn_is_available(bool *out) TL_NOEXCEPT;

/// Returns whether libtorch is allowed to use cuDNN.
TL_API tl_error *tl_cudnn_enabled(bool *out) TL_NOEXCEPT;

/// Allows or forbids cuDNN, for the whole process.
TL_API tl_error *tl_cudnn_set_enabled(bool enabled) TL_NOEXCEPT;

/// Returns whether cuDNN's benchmark mode is on, in which it times its algorithms and picks the fastest.
TL_API tl_error *tl_cudnn_benchmark(bool *out) TL_NOEXCEPT;

/// Turns cuDNN's benchmark mode on or off, for the whole process.
TL_API tl_error *tl_cudnn_set_benchmark(bool benchmark) TL_NOEXCEPT;

#endif
