#ifndef TENSORLINK_TORCH_CALLBACK_H
#define TENSORLINK_TORCH_CALLBACK_H

#include "base.h"

/// Creates an error with a copy of `message`, for a callback to return. The caller owns it, and it is never null.
TL_API tl_error *tl_error_new(tl_error_code kind, const char *message) TL_NOEXCEPT;

#endif
