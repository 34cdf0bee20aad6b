#ifndef TENSORLINK_TORCH_DEVICE_H
#define TENSORLINK_TORCH_DEVICE_H

#include "base.h"

/// A kind of device: one of the `TL_DEVICE_` constants, which are libtorch's own numbers.
/// AMD GPUs use `TL_DEVICE_CUDA`, as they do in libtorch.
typedef int32_t tl_device_type;

#define TL_DEVICE_CPU 0
#define TL_DEVICE_CUDA 1
#define TL_DEVICE_VULKAN 10
#define TL_DEVICE_XPU 12
#define TL_DEVICE_MPS 13
#define TL_DEVICE_META 14

/// One device.
typedef struct tl_device {
  /// The device's type.
  tl_device_type kind;
  /// The device's index, from 0 to 127, or -1 for the current device of its type.
  int32_t index;
} tl_device;

/// Parses a device such as `cpu`, `cuda`, `cuda:1`, `mps`, `vulkan`, `xpu:0` or `meta`, ignoring case and surrounding
/// whitespace. The device need not exist. Fails with `TL_ERROR_VALUE` for any other text.
TL_API tl_error *tl_device_parse(const char *text, tl_device *out) TL_NOEXCEPT;

/// Formats a device in the form that `tl_device_parse` reads. The caller owns the string.
TL_API tl_error *tl_device_to_string(tl_device device, tl_string **out) TL_NOEXCEPT;

/// Converts from the tch crate's device number: -1 is the CPU, -2 is MPS, -3 is Vulkan, and n is `cuda:n`.
TL_API tl_error *tl_device_from_tch(int32_t code, tl_device *out) TL_NOEXCEPT;

/// Converts to the tch crate's device number. `cuda` with no index becomes the current device, or 0 if none is usable.
/// Fails with `TL_ERROR_VALUE` for XPU and meta, which tch has no number for.
TL_API tl_error *tl_device_to_tch(tl_device device, int32_t *out) TL_NOEXCEPT;

/// Returns the calling thread's current device of the given type.
TL_API tl_error *tl_device_current(tl_device_type kind, tl_device *out) TL_NOEXCEPT;

/// A guard that keeps a device current on one thread. Free it with `tl_device_guard_free`.
typedef struct tl_device_guard tl_device_guard;

/// Makes `device` current on the calling thread. The caller owns the guard, and must free guards on the same thread, in
/// reverse order of creation. Fails with `TL_ERROR_INDEX` if there is no device with that index.
TL_API tl_error *tl_device_guard_new(tl_device device, tl_device_guard **out) TL_NOEXCEPT;

/// Restores the device that was current before the guard was created, and frees the guard.
TL_API void tl_device_guard_free(tl_device_guard *guard) TL_NOEXCEPT;

#endif
