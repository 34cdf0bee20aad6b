#ifndef TENSORLINK_TORCH_WARNING_H
#define TENSORLINK_TORCH_WARNING_H

#include "base.h"

/// One of libtorch's warnings. Its text lasts until the callback returns.
typedef struct tl_warning {
  /// What it says.
  const char *message;
  /// The file of libtorch's source that raised it.
  const char *file;
  /// The line in that file.
  uint32_t line;
} tl_warning;

/// Sends the warnings that calls of this API raise, on any thread, to `callback`; null sends them to standard error
/// again. It waits for running callbacks, so the earlier `context` may be freed afterwards. A callback must not call
/// it.
TL_API tl_error *tl_warnings_set_callback(void (*callback)(void *context, const tl_warning *warning),
                                          void *context) TL_NOEXCEPT;

/// Whether libtorch repeats the warnings that it otherwise gives once in a process.
TL_API tl_error *tl_warnings_set_always(bool always) TL_NOEXCEPT;

#endif
