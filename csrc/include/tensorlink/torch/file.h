#ifndef TENSORLINK_TORCH_FILE_H
#define TENSORLINK_TORCH_FILE_H

#include "base.h"

/// Loads a shared library of operators permanently. **This runs its code.** Does nothing if it is already loaded. Fails
/// with `TL_ERROR_FILE`, before any of its code runs, if it is a copy of a loaded library or redefines an operator.
/// Fails with `TL_ERROR_NOT_FOUND` if the file is missing, and `TL_ERROR_UNSUPPORTED` in a static link.
TL_API tl_error *tl_library_load(const char *path) TL_NOEXCEPT;

/// What a model file holds: one of the `TL_MODEL_` constants.
typedef int32_t tl_model_kind;

#define TL_MODEL_TORCHSCRIPT 1
#define TL_MODEL_AOTI 2
#define TL_MODEL_STATE_DICT 3

/// Identifies a model file by its content, without running code from it. Fails with `TL_ERROR_FILE` for other files.
TL_API tl_error *tl_model_identify(const char *path, tl_model_kind *out) TL_NOEXCEPT;

#endif
