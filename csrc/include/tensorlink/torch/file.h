#ifndef TENSORLINK_TORCH_FILE_H
#define TENSORLINK_TORCH_FILE_H

#include "base.h"

/// Loads a shared library of operators for good. **This runs its code.** A library that is loaded already is left
/// as it is. A copy of one, or one that defines an operator which exists, is refused before it is opened.
TL_API tl_error *tl_library_load(const char *path) TL_NOEXCEPT;

/// What a model file holds: one of the `TL_MODEL_` constants.
typedef int32_t tl_model_kind;

#define TL_MODEL_TORCHSCRIPT 1
#define TL_MODEL_AOTI 2
#define TL_MODEL_STATE_DICT 3

/// Tells the three kinds apart by their content, and fails for any other file. It runs no code from the file.
TL_API tl_error *tl_model_identify(const char *path, tl_model_kind *out) TL_NOEXCEPT;

#endif
