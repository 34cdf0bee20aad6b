#ifndef TENSORLINK_TORCH_CUDA_H
#define TENSORLINK_TORCH_CUDA_H

#include "device.h"

/// How many CUDA devices are usable; 0 without CUDA or a driver.
TL_API tl_error *tl_cuda_device_count(int32_t *out) TL_NOEXCEPT;

/// Whether a CUDA device is usable.
TL_API tl_error *tl_cuda_is_available(bool *out) TL_NOEXCEPT;

/// `cuda:0` if it is usable, and the CPU otherwise.
TL_API tl_error *tl_cuda_if_available(tl_device *out) TL_NOEXCEPT;

/// Seeds the current CUDA device's generator. As in PyTorch, it does nothing where none is usable.
TL_API tl_error *tl_cuda_manual_seed(uint64_t seed) TL_NOEXCEPT;

/// Seeds every CUDA device's generator. It does nothing where none is usable.
TL_API tl_error *tl_cuda_manual_seed_all(uint64_t seed) TL_NOEXCEPT;

/// Waits for all work on a CUDA device; -1 is the current one.
TL_API tl_error *tl_cuda_synchronize(int32_t index) TL_NOEXCEPT;

/// Whether a CUDA device is usable and libtorch has cuDNN.
TL_API tl_error *tl_cudnn_is_available(bool *out) TL_NOEXCEPT;

/// Whether libtorch may use cuDNN.
TL_API tl_error *tl_cudnn_enabled(bool *out) TL_NOEXCEPT;

/// Allows or forbids cuDNN, for the whole process.
TL_API tl_error *tl_cudnn_set_enabled(bool enabled) TL_NOEXCEPT;

/// Whether cuDNN times its algorithms to choose among them.
TL_API tl_error *tl_cudnn_benchmark(bool *out) TL_NOEXCEPT;

/// Turns that timing on or off, for the whole process.
TL_API tl_error *tl_cudnn_set_benchmark(bool benchmark) TL_NOEXCEPT;

#endif
