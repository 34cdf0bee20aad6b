// Generated from csrc by ci/bindings. Do not edit.

/// An event, which marks a point in a stream. Only one thread at a time may use it. Free it with `tl_event_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_event {
    _unused: [u8; 0],
}
/// The statistics of libtorch's caching allocator on one accelerator.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_memory_stats {
    /// The bytes that tensors use now.
    pub allocated: i64,
    /// The highest value of `allocated` so far.
    pub peak_allocated: i64,
    /// The bytes reserved from the driver, including the cache.
    pub reserved: i64,
    /// The highest value of `reserved` so far.
    pub peak_reserved: i64,
    /// The number of live allocations.
    pub allocations: i64,
    /// The number of allocations that failed for lack of memory.
    pub out_of_memory_errors: i64,
}
functions! {
    /// Returns the stream on which the calling thread queues work for a device.
    pub fn tl_stream_current(device: tl_device, out: *mut tl_stream) -> *mut tl_error;
    /// Makes a stream the calling thread's current stream for its device. The current device does not change.
    pub fn tl_stream_set_current(stream: tl_stream) -> *mut tl_error;
    /// Returns a device's default stream, which each thread starts with.
    pub fn tl_stream_default(device: tl_device, out: *mut tl_stream) -> *mut tl_error;
    /// Returns the next stream from a device's pool. The CPU has only one stream.
    pub fn tl_stream_from_pool(
        device: tl_device,
        high_priority: bool,
        out: *mut tl_stream,
    ) -> *mut tl_error;
    /// Returns whether all work queued on the stream is done.
    pub fn tl_stream_query(stream: tl_stream, out: *mut bool) -> *mut tl_error;
    /// Blocks until all work queued on the stream is done.
    pub fn tl_stream_synchronize(stream: tl_stream) -> *mut tl_error;
    /** Returns the driver's handle for a stream, such as a `cudaStream_t`. Fails with `TL_ERROR_NOT_IMPLEMENTED` for the
 CPU, and with `TL_ERROR_UNSUPPORTED` before libtorch 2.11.*/
    pub fn tl_stream_native_handle(
        stream: tl_stream,
        out: *mut *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// Creates an event, which the caller owns, for an accelerator. Fails with `TL_ERROR_NOT_IMPLEMENTED` for the CPU.
    pub fn tl_event_new(
        kind: tl_device_type,
        timing: bool,
        out: *mut *mut tl_event,
    ) -> *mut tl_error;
    /// Records the event in a stream, after all the work that is queued there so far.
    pub fn tl_event_record(event: *mut tl_event, stream: tl_stream) -> *mut tl_error;
    /// Makes work that is queued on the stream later wait for the event. Does not block the calling thread.
    pub fn tl_event_block(event: *const tl_event, stream: tl_stream) -> *mut tl_error;
    /// Returns whether the work queued before the event is done.
    pub fn tl_event_query(event: *const tl_event, out: *mut bool) -> *mut tl_error;
    /// Blocks until the work queued before the event is done. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.4.
    pub fn tl_event_synchronize(event: *const tl_event) -> *mut tl_error;
    /// Returns the milliseconds between two completed timing events. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.4.
    pub fn tl_event_elapsed(
        start: *const tl_event,
        end: *const tl_event,
        out: *mut f64,
    ) -> *mut tl_error;
    /// Frees an event.
    pub fn tl_event_free(event: *mut tl_event);
    /// Returns an accelerator's memory statistics. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.9.
    pub fn tl_memory_query(
        device: tl_device,
        out: *mut tl_memory_stats,
    ) -> *mut tl_error;
    /// Resets an accelerator's peak statistics to the current use. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.9.
    pub fn tl_memory_reset_peak(device: tl_device) -> *mut tl_error;
    /// Releases a device type's unused cached memory to the driver. Fails with `TL_ERROR_UNSUPPORTED` before libtorch 2.9.
    pub fn tl_memory_empty_cache(kind: tl_device_type) -> *mut tl_error;
}
