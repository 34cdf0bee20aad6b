#ifndef TENSORLINK_TORCH_DEVICE_H
#define TENSORLINK_TORCH_DEVICE_H

#include "base.h"

/// A kind of device: one of the `TL_DEVICE_` constants, which are libtorch's own numbers.
/// AMD GPUs go by `TL_DEVICE_CUDA`, as they do in libtorch.
typedef int32_t tl_device_type;

#define TL_DEVICE_CPU 0
#define TL_DEVICE_CUDA 1
#define TL_DEVICE_VULKAN 10
#define TL_DEVICE_XPU 12
#define TL_DEVICE_MPS 13
#define TL_DEVICE_META 14

/// One device.
typedef struct tl_device {
  /// Its type.
  tl_device_type kind;
  /// Its number, from 0 to 127, or -1 for the current device of that type.
  int32_t index;
} tl_device;

/// Reads `cpu`, `cuda`, `cuda:1`, `mps`, `vulkan`, `xpu:0` or `meta`, in either
/// case and with spaces around it. The device need not exist.
TL_API tl_error *tl_device_parse(const char *text, tl_device *out) TL_NOEXCEPT;

/// Writes a device as `tl_device_parse` reads it. The caller owns the string.
TL_API tl_error *tl_device_to_string(tl_device device, tl_string **out) TL_NOEXCEPT;

/// Reads tch's integer form: -1 is the CPU, -2 MPS, -3 Vulkan, and n is `cuda:n`.
TL_API tl_error *tl_device_from_tch(int32_t code, tl_device *out) TL_NOEXCEPT;

/// Writes tch's integer form, which has no XPU or meta. `cuda` with no index
/// becomes the current device, or 0 where none is usable.
TL_API tl_error *tl_device_to_tch(tl_device device, int32_t *out) TL_NOEXCEPT;

/// The calling thread's current device of a type.
TL_API tl_error *tl_device_current(tl_device_type kind, tl_device *out) TL_NOEXCEPT;

/// Holds a device current on one thread.
typedef struct tl_device_guard tl_device_guard;

/// Makes `device` current on the calling thread. The caller owns the guard, and
/// frees guards on the same thread, the newest first.
TL_API tl_error *tl_device_guard_new(tl_device device, tl_device_guard **out) TL_NOEXCEPT;

/// Makes the earlier device current again, and frees the guard.
TL_API void tl_device_guard_free(tl_device_guard *guard) TL_NOEXCEPT;

#endif
