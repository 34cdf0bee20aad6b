#ifndef TENSORLINK_TORCH_BACKEND_H
#define TENSORLINK_TORCH_BACKEND_H

#include "device.h"

/// Returns the libtorch version that the program was built against, such as `2.15.0`. The string is static.
TL_API const char *tl_built_version(void) TL_NOEXCEPT;

/// Returns the libtorch variant that the program was built against, such as `cpu` or `cu132`. The string is static.
TL_API const char *tl_built_variant(void) TL_NOEXCEPT;

/// Returns the folder in which the build found libtorch's libraries. The string is static.
TL_API const char *tl_built_lib_dir(void) TL_NOEXCEPT;

/// Returns the groups of registrars (object files whose static initializers register kernels) that a static link
/// includes, separated by commas. The string is static, and is empty if libtorch is linked as shared libraries.
TL_API const char *tl_built_static_groups(void) TL_NOEXCEPT;

/// Returns ATen's operators that a static link with `TENSORLINK_STATIC_OPS` includes, separated by commas. The string
/// is static, and is empty if the program has no such list.
TL_API const char *tl_built_static_operators(void) TL_NOEXCEPT;

/// Returns the loaded libtorch's version, which the caller owns. Fails with `TL_ERROR_UNSUPPORTED` if it reports none.
TL_API tl_error *tl_loaded_version(tl_string **out) TL_NOEXCEPT;

/// Returns the path of the file that holds the loaded libtorch's CPU code. The caller owns the string.
TL_API tl_error *tl_loaded_path(tl_string **out) TL_NOEXCEPT;

/// Returns one line for each backend that will lack a file which it opens after the start, as the build or the loader
/// found it. Each line names the files and the fix. The caller owns the string, which is empty if nothing is missing.
TL_API tl_error *tl_missing_files(tl_string **out) TL_NOEXCEPT;

/// Whether the backend of one device type is installed, registered and usable.
typedef struct tl_backend_status {
  /// Whether the libtorch that is loaded, or the one that the program was built against, has kernels for the type.
  bool installed;
  /// Whether the backend's device guard is registered in this process.
  bool guard;
  /// Whether the device type has a hooks interface. The CPU, meta and Vulkan have none.
  bool has_hooks;
  /// Whether the backend's hooks are registered in this process.
  bool hooks;
  /// Whether the backend's kernels are registered in this process.
  bool kernels;
  /// Whether the guard, the kernels and any hooks are all registered.
  bool registered;
  /// Whether the backend is registered, and there are a driver and a device that libtorch has kernels for.
  bool usable;
  /// The number of devices, or 0 if none of them is usable.
  int32_t device_count;
} tl_backend_status;

/// Returns a device type's status from libtorch's registries. Only `usable` and `device_count` involve a driver.
TL_API tl_error *tl_backend_query(tl_device_type kind, tl_backend_status *out) TL_NOEXCEPT;

/// Checks that a device type's backend is registered, without calling a driver. If it is not, fails with
/// `TL_ERROR_BACKEND_NOT_INSTALLED` if this libtorch lacks it, and otherwise with `TL_ERROR_BACKEND_NOT_REGISTERED`.
TL_API tl_error *tl_backend_require_registered(tl_device_type kind) TL_NOEXCEPT;

/// Fails as `tl_backend_require_registered` does, and with `TL_ERROR_BACKEND_NOT_USABLE` if no device is usable.
TL_API tl_error *tl_backend_require_usable(tl_device_type kind) TL_NOEXCEPT;

#endif
