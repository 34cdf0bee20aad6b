#ifndef TENSORLINK_TORCH_MODULE_FILE_H
#define TENSORLINK_TORCH_MODULE_FILE_H

#include "jit.h"

/// A device type that only `tl_module_load` and `tl_module_from_bytes` take. Each tensor goes where it was when saved.
#define TL_DEVICE_AS_SAVED -1

/// Loads a `torch.jit.save` file onto a device. **This runs code from the file.** The caller owns the module. Fails
/// with `TL_ERROR_NOT_FOUND` if the file or an operator is missing, and with `TL_ERROR_FILE` if the file is invalid.
TL_API tl_error *tl_module_load(const char *path, tl_device device, tl_module **out) TL_NOEXCEPT;

/// Loads a module as `tl_module_load` does, but from `length` bytes, which are borrowed only during the call.
TL_API tl_error *tl_module_from_bytes(const void *data, size_t length, tl_device device, tl_module **out) TL_NOEXCEPT;

/// Saves the module as `torch.jit.save` does. An existing file is replaced only once the new one is complete. Fails
/// with `TL_ERROR_NOT_FOUND` if the folder is missing, and with `TL_ERROR_FILE` if the file cannot be written. Fails
/// with `TL_ERROR_VALUE` if the file could not be loaded again because a name in the module is a keyword, such as `in`.
TL_API tl_error *tl_module_save(const tl_module *module, const char *path) TL_NOEXCEPT;

/// Saves the module as `tl_module_save` does, with what Python calls `_extra_files`. Those are a `DICT` from each name
/// to a `STRING` or `BYTES`. Fails with `TL_ERROR_VALUE` for a name that is not a plain relative path.
TL_API tl_error *tl_module_save_with(const tl_module *module, const char *path,
                                     const tl_value *extra_files) TL_NOEXCEPT;

/// Returns the extra files of a TorchScript file, as a `DICT` from each name to `BYTES` that the caller owns. No code
/// from the file runs. Fails with `TL_ERROR_UNSUPPORTED` for a flatbuffer, and for more than 1 GiB of extra files.
TL_API tl_error *tl_module_extra_files(const char *path, tl_value *out) TL_NOEXCEPT;

#endif
