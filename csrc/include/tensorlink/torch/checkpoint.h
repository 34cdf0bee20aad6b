#ifndef TENSORLINK_TORCH_CHECKPOINT_H
#define TENSORLINK_TORCH_CHECKPOINT_H

#include "value.h"

/// Reads a `torch.save` file, without running code from it. Tensors and plain data come back as values, and any other
/// object as an `OBJECT` that only has a class name. The caller owns the result, whose tensors are on the CPU. Fails
/// with `TL_ERROR_UNSUPPORTED` if the whole file is one such object, with `TL_ERROR_NOT_FOUND` for a missing file and
/// with `TL_ERROR_FILE` for a bad one.
TL_API tl_error *tl_state_dict_load(const char *path, tl_value *out) TL_NOEXCEPT;

/// Reads a value as `tl_state_dict_load` does, but from `length` bytes, which are borrowed only during the call.
TL_API tl_error *tl_state_dict_from_bytes(const void *data, size_t length, tl_value *out) TL_NOEXCEPT;

/// Saves a value, such as a dict of named tensors, so that `torch.load(path, weights_only=True)` reads it. An existing
/// file is replaced only once the new one is complete. Fails with `TL_ERROR_TYPE` for what is neither a dense tensor
/// nor plain data, with `TL_ERROR_NOT_FOUND` if the folder is missing, and with `TL_ERROR_FILE` if the file cannot be
/// written.
TL_API tl_error *tl_state_dict_save(const tl_value *value, const char *path) TL_NOEXCEPT;

/// Returns the bytes that `tl_state_dict_save` would write. The caller owns the string.
TL_API tl_error *tl_state_dict_to_bytes(const tl_value *value, tl_string **out) TL_NOEXCEPT;

#endif
