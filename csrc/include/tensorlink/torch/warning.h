#ifndef TENSORLINK_TORCH_WARNING_H
#define TENSORLINK_TORCH_WARNING_H

#include "base.h"

/// A warning from libtorch. Its strings are valid until the callback returns.
typedef struct tl_warning {
  /// The text of the warning.
  const char *message;
  /// The libtorch source file that raised the warning.
  const char *file;
  /// The line number in `file`.
  uint32_t line;
} tl_warning;

/// Sends the warnings raised by calls of this API, on any thread, to `callback`. Null sends them to standard error
/// again. Waits for running callbacks to return, so the previous `context` may be freed afterwards. Fails with
/// `TL_ERROR_VALUE` if it is called from within the callback.
TL_API tl_error *tl_warnings_set_callback(void (*callback)(void *context, const tl_warning *warning),
                                          void *context) TL_NOEXCEPT;

/// Sets whether libtorch repeats the warnings that it normally raises only once per process.
TL_API tl_error *tl_warnings_set_always(bool always) TL_NOEXCEPT;

#endif
