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

/// Returns the stream for a `cudaStream_t` that another library made on a device. Null is the default stream. libtorch
/// does not own the stream, so keep it alive for as long as tensors that were made on it are alive or cached, and as
/// long as graphs that were replayed on it. Fails with `TL_ERROR_NOT_IMPLEMENTED` unless the device is CUDA's, and with
/// `TL_ERROR_VALUE` for `cudaStreamPerThread`.
TL_API tl_error *tl_stream_from_native(tl_device device, void *handle, tl_stream *out) TL_NOEXCEPT;

/// Makes work that is queued on `stream` later wait for all that `other` has now. Does not block the calling thread.
TL_API tl_error *tl_stream_wait(tl_stream stream, tl_stream other) TL_NOEXCEPT;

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

/// The memory of one accelerator, as its driver counts it for all processes.
typedef struct tl_memory_info {
  /// The bytes that are free. libtorch's cache counts as used.
  int64_t free;
  /// The bytes that the device has.
  int64_t total;
} tl_memory_info;

/// Returns an accelerator's free and total memory. But for NVIDIA's GPUs, it fails with `TL_ERROR_UNSUPPORTED` before
/// libtorch 2.10.
TL_API tl_error *tl_memory_available(tl_device device, tl_memory_info *out) TL_NOEXCEPT;

/// Limits the memory that libtorch's allocator takes on each CUDA device to a fraction of the total, above 0 and up to
/// 1. Fails with `TL_ERROR_VALUE` once the process has used a GPU through libtorch, and with `TL_ERROR_UNSUPPORTED`
/// before libtorch 2.10.
TL_API tl_error *tl_memory_set_limit(double fraction) TL_NOEXCEPT;

/// Returns the allocator's settings, in the form of `PYTORCH_ALLOC_CONF`. The caller owns the string. Fails with
/// `TL_ERROR_UNSUPPORTED` before libtorch 2.10.
TL_API tl_error *tl_memory_settings(tl_string **out) TL_NOEXCEPT;

/// Replaces the allocator's settings with a text in the form of `PYTORCH_ALLOC_CONF`, such as `max_split_size_mb:64`.
/// Set them while no other thread calls libtorch. Fails with `TL_ERROR_VALUE` for a wrong text, and with
/// `TL_ERROR_UNSUPPORTED` before libtorch 2.10.
TL_API tl_error *tl_memory_configure(const char *settings) TL_NOEXCEPT;

/// The properties of one of NVIDIA's GPUs.
typedef struct tl_device_properties {
  /// The first number of the compute capability.
  int32_t major;
  /// The second number of the compute capability.
  int32_t minor;
  /// The number of streaming multiprocessors.
  int32_t multiprocessors;
  /// The bytes of memory.
  int64_t total_memory;
} tl_device_properties;

/// Returns a GPU's properties, and takes none of its memory. Fails with `TL_ERROR_NOT_IMPLEMENTED` for any device but
/// NVIDIA's.
TL_API tl_error *tl_device_describe(tl_device device, tl_device_properties *out) TL_NOEXCEPT;

/// Returns a GPU's name, which the caller owns. Fails as `tl_device_describe` does.
TL_API tl_error *tl_device_name(tl_device device, tl_string **out) TL_NOEXCEPT;

#endif
