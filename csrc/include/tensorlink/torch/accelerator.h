#ifndef TENSORLINK_TORCH_ACCELERATOR_H
#define TENSORLINK_TORCH_ACCELERATOR_H

#include "stream.h"

/// The stream on which the calling thread queues work for a device.
TL_API tl_error *tl_stream_current(tl_device device, tl_stream *out) TL_NOEXCEPT;

/// Makes a stream the calling thread's current one for its device. The current device stays.
TL_API tl_error *tl_stream_set_current(tl_stream stream) TL_NOEXCEPT;

/// The stream that each thread starts with.
TL_API tl_error *tl_stream_default(tl_device device, tl_stream *out) TL_NOEXCEPT;

/// The next stream of the device's pool. The CPU has only one.
TL_API tl_error *tl_stream_from_pool(tl_device device, bool high_priority, tl_stream *out) TL_NOEXCEPT;

/// Whether all its work is done.
TL_API tl_error *tl_stream_query(tl_stream stream, bool *out) TL_NOEXCEPT;

/// Waits until all its work is done.
TL_API tl_error *tl_stream_synchronize(tl_stream stream) TL_NOEXCEPT;

/// The driver's handle, such as a `cudaStream_t`. Needs libtorch 2.11.
TL_API tl_error *tl_stream_native_handle(tl_stream stream, void **out) TL_NOEXCEPT;

/// A mark in a stream. One thread at a time may use it. Free it with `tl_event_free`.
typedef struct tl_event tl_event;

/// A new event for an accelerator; the CPU has none. The caller owns it.
TL_API tl_error *tl_event_new(tl_device_type kind, bool timing, tl_event **out) TL_NOEXCEPT;

/// Puts the event behind the work that the stream has now.
TL_API tl_error *tl_event_record(tl_event *event, tl_stream stream) TL_NOEXCEPT;

/// Makes the stream's later work wait for the event. The calling thread does not wait.
TL_API tl_error *tl_event_block(const tl_event *event, tl_stream stream) TL_NOEXCEPT;

/// Whether the work before the event is done.
TL_API tl_error *tl_event_query(const tl_event *event, bool *out) TL_NOEXCEPT;

/// Waits until it is. Needs libtorch 2.4.
TL_API tl_error *tl_event_synchronize(const tl_event *event) TL_NOEXCEPT;

/// The milliseconds between two finished events with timing. Needs libtorch 2.4.
TL_API tl_error *tl_event_elapsed(const tl_event *start, const tl_event *end, double *out) TL_NOEXCEPT;

/// Frees an event.
TL_API void tl_event_free(tl_event *event) TL_NOEXCEPT;

/// What libtorch's allocator holds on one accelerator.
typedef struct tl_memory_stats {
  /// The bytes that tensors use.
  int64_t allocated;
  /// The most that they have used.
  int64_t peak_allocated;
  /// The bytes taken from the driver, the cache included.
  int64_t reserved;
  /// The most that were taken.
  int64_t peak_reserved;
  /// How many allocations are live.
  int64_t allocations;
  /// How often memory has run out.
  int64_t out_of_memory_errors;
} tl_memory_stats;

/// The statistics of an accelerator. Needs libtorch 2.9.
TL_API tl_error *tl_memory_query(tl_device device, tl_memory_stats *out) TL_NOEXCEPT;

/// Sets the peaks to what is held now. Needs libtorch 2.9.
TL_API tl_error *tl_memory_reset_peak(tl_device device) TL_NOEXCEPT;

/// Gives the unused memory of all devices of a type back to the driver. Needs libtorch 2.9.
TL_API tl_error *tl_memory_empty_cache(tl_device_type kind) TL_NOEXCEPT;

#endif
