#ifndef TENSORLINK_TORCH_MODE_H
#define TENSORLINK_TORCH_MODE_H

#include "tensor.h"

/// Holds a mode on one thread. Free modes on that thread, the newest first.
typedef struct tl_mode tl_mode;

/// Turns the recording of gradients on or off; off is Python's `no_grad`. The caller owns the mode.
TL_API tl_error *tl_mode_grad(bool enabled, tl_mode **out) TL_NOEXCEPT;

/// Enters or leaves inference mode. The caller owns the mode.
TL_API tl_error *tl_mode_inference(bool enabled, tl_mode **out) TL_NOEXCEPT;

/// Turns autocast to `dtype` (float16 or bfloat16) on or off for one device type. The caller owns the mode.
TL_API tl_error *tl_mode_autocast(tl_device_type kind, tl_dtype dtype, bool enabled, tl_mode **out) TL_NOEXCEPT;

/// Brings back what held before, and frees the mode.
TL_API void tl_mode_free(tl_mode *mode) TL_NOEXCEPT;

/// Whether the calling thread records gradients.
TL_API tl_error *tl_mode_is_grad(bool *out) TL_NOEXCEPT;

/// Whether the calling thread is in inference mode.
TL_API tl_error *tl_mode_is_inference(bool *out) TL_NOEXCEPT;

/// Whether the calling thread has autocast on for a device type.
TL_API tl_error *tl_mode_is_autocast(tl_device_type kind, bool *out) TL_NOEXCEPT;

/// How many threads one operator may use.
TL_API tl_error *tl_threads(int32_t *out) TL_NOEXCEPT;

/// Sets that, from 1 to 1024. Set it before other threads call operators.
TL_API tl_error *tl_set_threads(int32_t count) TL_NOEXCEPT;

/// How many threads run the forked tasks of TorchScript.
TL_API tl_error *tl_interop_threads(int32_t *out) TL_NOEXCEPT;

/// Sets that, from 1 to 1024. libtorch allows it once, before any such task.
TL_API tl_error *tl_set_interop_threads(int32_t count) TL_NOEXCEPT;

#endif
