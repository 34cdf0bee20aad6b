#ifndef TENSORLINK_TORCH_BACKEND_H
#define TENSORLINK_TORCH_BACKEND_H

#include "device.h"

/// The release that the program was built against, such as `2.15.0`. Never freed.
TL_API const char *tl_built_version(void) TL_NOEXCEPT;

/// Its variant, such as `cpu` or `cu132`. Never freed.
TL_API const char *tl_built_variant(void) TL_NOEXCEPT;

/// The folder in which the build found its libraries. Never freed.
TL_API const char *tl_built_lib_dir(void) TL_NOEXCEPT;

/// The groups of registrars that a static link has, with commas between them;
/// empty for shared libraries. Never freed.
TL_API const char *tl_built_static_groups(void) TL_NOEXCEPT;

/// The release that the loaded libtorch says it is. The caller owns the string.
TL_API tl_error *tl_loaded_version(tl_string **out) TL_NOEXCEPT;

/// The file that holds the loaded libtorch's CPU code. The caller owns the string.
TL_API tl_error *tl_loaded_path(tl_string **out) TL_NOEXCEPT;

/// What is known of one device type.
typedef struct tl_backend_status {
  /// The libtorch that the program was built against has its kernels.
  bool installed;
  /// Its device guard is registered in this process.
  bool guard;
  /// It is a type that has hooks. The CPU, meta and Vulkan have none.
  bool has_hooks;
  /// Its hooks are registered in this process.
  bool hooks;
  /// Its kernels are registered in this process.
  bool kernels;
  /// The guard, the kernels and any hooks are all registered.
  bool registered;
  /// It is registered, and a driver and a device are there.
  bool usable;
  /// How many devices are usable.
  int32_t device_count;
} tl_backend_status;

/// Asks libtorch's registries about a device type. Only `usable` and
/// `device_count` involve a driver.
TL_API tl_error *tl_backend_query(tl_device_type kind, tl_backend_status *out) TL_NOEXCEPT;

/// Fails unless the device type is registered, with `TL_ERROR_BACKEND_NOT_INSTALLED`
/// or `TL_ERROR_BACKEND_NOT_REGISTERED`. It asks no driver.
TL_API tl_error *tl_backend_require_registered(tl_device_type kind) TL_NOEXCEPT;

/// The same, and fails with `TL_ERROR_BACKEND_NOT_USABLE` unless a device is there too.
TL_API tl_error *tl_backend_require_usable(tl_device_type kind) TL_NOEXCEPT;

#endif
