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

/// Returns whether the calling thread records gradients.
TL_API tl_error *tl_mode_is_grad(bool *out) TL_NOEXCEPT;

/// Returns whether the calling thread is in inference mode.
TL_API tl_error *tl_mode_is_inference(bool *out) TL_NOEXCEPT;

/// Returns whether the calling thread has autocast on for a device type.
TL_API tl_error *tl_mode_is_autocast(tl_device_type kind, bool *out) TL_NOEXCEPT;

/// Returns the number of threads that one operator may use (intra-op threads).
TL_API tl_error *tl_threads(int32_t *out) TL_NOEXCEPT;

/// Sets the number of intra-op threads, from 1 to 1024. Call this before other threads call operators.
TL_API tl_error *tl_set_threads(int32_t count) TL_NOEXCEPT;

/// Returns the number of threads that run TorchScript's forked tasks (inter-op threads).
TL_API tl_error *tl_interop_threads(int32_t *out) TL_NOEXCEPT;

/// Sets the number of inter-op threads, from 1 to 1024. libtorch allows this only once, before any forked task runs.
TL_API tl_error *tl_set_interop_threads(int32_t count) TL_NOEXCEPT;

#endif
