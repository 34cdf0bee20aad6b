// The calls that load and save TorchScript.

#ifndef TENSORLINK_PRIVATE_MODULE_H
#define TENSORLINK_PRIVATE_MODULE_H

#include "files.h"

/// Works like `tl_module_load`, for a file that is known to hold a module.
TL_API tl_error *tl_private_module_load(const char *path, bool is_flatbuffer, tl_device device,
                                        tl_module **out) TL_NOEXCEPT;

/// Works like `tl_module_from_bytes`, for bytes that are known to hold a module.
TL_API tl_error *tl_private_module_from_bytes(const void *data, size_t length, bool is_flatbuffer, tl_device device,
                                              tl_module **out) TL_NOEXCEPT;

/// Writes the bytes of `tl_module_save_with`. The key and the value of each extra file are spans of bytes.
TL_API tl_error *tl_private_module_write(const tl_module *module, const tl_entry *extra_files, size_t count,
                                         tl_private_sink sink) TL_NOEXCEPT;

#endif
