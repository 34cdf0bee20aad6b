// Generated from csrc/include by ci/bindings. Do not edit.

/// A mark in a stream. One thread at a time may use it. Free it with `tl_event_free`.
#[repr(C)]
#[derive(Debug)]
pub struct tl_event {
    _unused: [u8; 0],
}
/// What libtorch's allocator holds on one accelerator.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_memory_stats {
    /// The bytes that tensors use.
    pub allocated: i64,
    /// The most that they have used.
    pub peak_allocated: i64,
    /// The bytes taken from the driver, the cache included.
    pub reserved: i64,
    /// The most that were taken.
    pub peak_reserved: i64,
    /// How many allocations are live.
    pub allocations: i64,
    /// How often memory has run out.
    pub out_of_memory_errors: i64,
}
functions! {
    /// The stream on which the calling thread queues work for a device.
    pub fn tl_stream_current(device: tl_device, out: *mut tl_stream) -> *mut tl_error;
    /// Makes a stream the calling thread's current one for its device. The current device stays.
    pub fn tl_stream_set_current(stream: tl_stream) -> *mut tl_error;
    /// The stream that each thread starts with.
    pub fn tl_stream_default(device: tl_device, out: *mut tl_stream) -> *mut tl_error;
    /// The next stream of the device's pool. The CPU has only one.
    pub fn tl_stream_from_pool(
        device: tl_device,
        high_priority: bool,
        out: *mut tl_stream,
    ) -> *mut tl_error;
    /// Whether all its work is done.
    pub fn tl_stream_query(stream: tl_stream, out: *mut bool) -> *mut tl_error;
    /// Waits until all its work is done.
    pub fn tl_stream_synchronize(stream: tl_stream) -> *mut tl_error;
    /// The driver's handle, such as a `cudaStream_t`. Needs libtorch 2.11.
    pub fn tl_stream_native_handle(
        stream: tl_stream,
        out: *mut *mut ::core::ffi::c_void,
    ) -> *mut tl_error;
    /// A new event for an accelerator; the CPU has none. The caller owns it.
    pub fn tl_event_new(
        kind: tl_device_type,
        timing: bool,
        out: *mut *mut tl_event,
    ) -> *mut tl_error;
    /// Puts the event behind the work that the stream has now.
    pub fn tl_event_record(event: *mut tl_event, stream: tl_stream) -> *mut tl_error;
    /// Makes the stream's later work wait for the event. The calling thread does not wait.
    pub fn tl_event_block(event: *const tl_event, stream: tl_stream) -> *mut tl_error;
    /// Whether the work before the event is done.
    pub fn tl_event_query(event: *const tl_event, out: *mut bool) -> *mut tl_error;
    /// Waits until it is. Needs libtorch 2.4.
    pub fn tl_event_synchronize(event: *const tl_event) -> *mut tl_error;
    /// The milliseconds between two finished events with timing. Needs libtorch 2.4.
    pub fn tl_event_elapsed(
        start: *const tl_event,
        end: *const tl_event,
        out: *mut f64,
    ) -> *mut tl_error;
    /// Frees an event.
    pub fn tl_event_free(event: *mut tl_event);
    /// The statistics of an accelerator. Needs libtorch 2.9.
    pub fn tl_memory_query(
        device: tl_device,
        out: *mut tl_memory_stats,
    ) -> *mut tl_error;
    /// Sets the peaks to what is held now. Needs libtorch 2.9.
    pub fn tl_memory_reset_peak(device: tl_device) -> *mut tl_error;
    /// Gives the unused memory of all devices of a type back to the driver. Needs libtorch 2.9.
    pub fn tl_memory_empty_cache(kind: tl_device_type) -> *mut tl_error;
}
