#ifndef TENSORLINK_TORCH_ACCELERATOR_H
#define TENSORLINK_TORCH_ACCELERATOR_H

#include "stream.h"

/// Returns the stream on which the calling thread queues work for a device.
TL_API tl_error *tl_stream_current(tl_device device, tl_stream *out) TL_NOEXCEPT;

/// Makes a stream the calling thread's current stream for its device. The current device does not change.
TL_API tl_error *tl_stream_set_current(tl_stream stream) TL_NOEXCEPT;

/// Returns a device's default stream, which each thread starts with.
TL_API tl_error *tl_stream_default(tl_device device, tl_stream *out) TL_NOEXCEPT;

/// Returns the next stream from a device's pool. The CPU has only one stream.
TL_API tl_error *tl_stream_from_pool(tl_device device, bool high_priority, tl_stream *out) TL_NOEXCEPT;

/// Returns whether all work queued on the stream is done.
TL_API tl_error *tl_stream_query(tl_stream stream, bool *out) TL_NOEXCEPT;

/// Blocks until all work queued on the stream is done.
TL_API tl_error *tl_stream_synchronize(tl_stream stream) TL_NOEXCEPT;

/// Returns the driver's handle for a stream, such as a `cudaStream_t`. Fails with `TL_ERROR_NOT_IMPLEMENTED` for the
/// CPU, and with `TL_ERROR_UNSUPPORTED` before libtorch 2.11.
TL_API tl_error *tl_stream_native_handle(tl_stream stream, void **out) TL_NOEXCEPT;

/// An event, which marks a point in a stream. Only one thread at a time may use it. Free it with `tl_event_free`.
typedef struct tl_event tl_event;

/// Creates an event, which the caller owns, for an accelerator. Fails with `TL_ERROR_NOT_IMPLEMENTED` for the CPU.
TL_API tl_error *tl_event_new(tl_device_type kind, bool timing, tl_event **out) TL_NOEXCEPT;

/// Records the event in a stream, after all the work that is queued there so far.
TL_API tl_error *tl_event_record(tl_event *event, tl_stream stream) TL_NOEXCEPT;

/// Makes work that is queued on the stream later wait for the event. Does not block the calling thread.
TL_API tl_error *tl_event_block(const tl_event *event, tl_stream stream) TL_NOEXCEPT;

/// Returns whether the work queued before the event is done.
TL_API tl_error *tl_event_query(const tl_event *event, bool *out) TL_NOEXCEPT;

/// Blocks until the work queued before the event is done. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.4.
TL_API tl_error *tl_event_synchronize(const tl_event *event) TL_NOEXCEPT;

/// Returns the milliseconds between two completed timing events. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.4.
TL_API tl_error *tl_event_elapsed(const tl_event *start, const tl_event *end, double *out) TL_NOEXCEPT;

/// Frees an event.
TL_API void tl_event_free(tl_event *event) TL_NOEXCEPT;

/// The statistics of libtorch's caching allocator on one accelerator.
typedef struct tl_memory_stats {
  /// The bytes that tensors use now.
  int64_t allocated;
  /// The highest value of `allocated` so far.
  int64_t peak_allocated;
  /// The bytes reserved from the driver, including the cache.
  int64_t reserved;
  /// The highest value of `reserved` so far.
  int64_t peak_reserved;
  /// The number of live allocations.
  int64_t allocations;
  /// The number of allocations that failed for lack of memory.
  int64_t out_of_memory_errors;
} tl_memory_stats;

/// Returns an accelerator's memory statistics. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.9.
TL_API tl_error *tl_memory_query(tl_device device, tl_memory_stats *out) TL_NOEXCEPT;

/// Resets an accelerator's peak statistics to the current use. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.9.
TL_API tl_error *tl_memory_reset_peak(tl_device device) TL_NOEXCEPT;

/// Releases a device type's unused cached memory to the driver. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.9.
TL_API tl_error *tl_memory_empty_cache(tl_device_type kind) TL_NOEXCEPT;

#endif
