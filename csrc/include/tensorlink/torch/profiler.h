#ifndef TENSORLINK_TORCH_PROFILER_H
#define TENSORLINK_TORCH_PROFILER_H

#include "base.h"

/// Starts to record the operators and ranges of the calling thread, with the sizes of their inputs. With `with_cuda`,
/// it also records what the GPUs do. A process has one profiler. Fails with `TL_ERROR_VALUE` if it is running, and with
/// `TL_ERROR_UNSUPPORTED` if libtorch was built without Kineto, which writes the trace.
TL_API tl_error *tl_profiler_start(bool with_cuda) TL_NOEXCEPT;

/// Stops the profiler, on the thread that started it, and writes a trace in Chrome's JSON format, which Perfetto opens.
/// A null `path` discards the trace. If the file cannot be created, this fails with `TL_ERROR_FILE`, and the profiler
/// keeps running. The path must have no double quote, no control character and, except on Windows, no backslash.
TL_API tl_error *tl_profiler_stop(const char *path) TL_NOEXCEPT;

/// A named span of time in the profiler's trace. End it with `tl_range_free`, on the thread that created it.
typedef struct tl_range tl_range;

/// Starts a range, which the caller owns. It records nothing unless the profiler is running. The trace shows each
/// double quote, backslash and control character of `name` as `_`.
TL_API tl_error *tl_range_new(const char *name, tl_range **out) TL_NOEXCEPT;

/// Ends a range, and frees it.
TL_API void tl_range_free(tl_range *range) TL_NOEXCEPT;

#endif
