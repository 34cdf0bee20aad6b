#ifndef TENSORLINK_TORCH_FILE_H
#define TENSORLINK_TORCH_FILE_H

#include "base.h"

/// Loads a shared library of operators permanently. **This runs its code.** Does nothing if it is already loaded. Fails
/// with `TL_ERROR_FILE`, before any of its code runs, if it is a copy of a loaded library or redefines an operator.
/// Fails with `TL_ERROR_NOT_FOUND` if the file is missing, and `TL_ERROR_UNSUPPORTED` in a static link.
TL_API tl_error *tl_library_load(const char *path) TL_NOEXCEPT;

#endif
