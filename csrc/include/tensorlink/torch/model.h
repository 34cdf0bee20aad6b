#ifndef TENSORLINK_TORCH_MODEL_H
#define TENSORLINK_TORCH_MODEL_H

#include "base.h"

/// What a model file holds: one of the `TL_MODEL_` constants.
typedef int32_t tl_model_kind;

#define TL_MODEL_TORCHSCRIPT 1
#define TL_MODEL_AOTI 2
#define TL_MODEL_STATE_DICT 3

/// Identifies a model file by its content, without running code from it. Fails with `TL_ERROR_FILE` for other files.
TL_API tl_error *tl_model_identify(const char *path, tl_model_kind *out) TL_NOEXCEPT;

#endif
