// Generated from csrc by ci/bindings. Do not edit.

pub const TL_ATTENTION_MATH: i32 = 1;
pub const TL_ATTENTION_FLASH: i32 = 2;
pub const TL_ATTENTION_EFFICIENT: i32 = 4;
pub const TL_ATTENTION_CUDNN: i32 = 8;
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
/// The memory of one accelerator, as its driver counts it for all processes.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_memory_info {
    /// The bytes that are free. libtorch's cache counts as used.
    pub free: i64,
    /// The bytes that the device has.
    pub total: i64,
}
/// The properties of one of NVIDIA's GPUs.
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, PartialEq, Eq)]
pub struct tl_device_properties {
    /// The first number of the compute capability.
    pub major: i32,
    /// The second number of the compute capability.
    pub minor: i32,
    /// The number of streaming multiprocessors.
    pub multiprocessors: i32,
    /// The bytes of memory.
    pub total_memory: i64,
}
/// A set of kernels for `aten::scaled_dot_product_attention`: any of the `TL_ATTENTION_` constants, joined with `|`.
pub type tl_attention = i32;
/** Work for a GPU of CUDA that was captured once, and can be replayed with one call. A replay reads and writes the
 very memory that the captured calls did. The graph keeps alive the tensors, modules and packages that the capturing
 thread's calls used. Only one thread at a time may use a graph. Free it with `tl_graph_free`.*/
#[repr(C)]
#[derive(Debug)]
pub struct tl_graph {
    _unused: [u8; 0],
}
/// A named span of time in the profiler's trace. End it with `tl_range_free`, on the thread that created it.
#[repr(C)]
#[derive(Debug)]
pub struct tl_range {
    _unused: [u8; 0],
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
    /** Returns the stream for a `cudaStream_t` that another library made on a device. Null is the default stream. libtorch
 does not own the stream, so keep it alive for as long as tensors that were made on it are alive or cached, and as
 long as graphs that were replayed on it. Fails with `TL_ERROR_NOT_IMPLEMENTED` unless the device is CUDA's, and with
 `TL_ERROR_VALUE` for `cudaStreamPerThread`.*/
    pub fn tl_stream_from_native(
        device: tl_device,
        handle: *mut ::core::ffi::c_void,
        out: *mut tl_stream,
    ) -> *mut tl_error;
    /// Makes work that is queued on `stream` later wait for all that `other` has now. Does not block the calling thread.
    pub fn tl_stream_wait(stream: tl_stream, other: tl_stream) -> *mut tl_error;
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
    /** Returns an accelerator's free and total memory. But for NVIDIA's GPUs, it fails with `TL_ERROR_UNSUPPORTED` before
 libtorch 2.10.*/
    pub fn tl_memory_available(
        device: tl_device,
        out: *mut tl_memory_info,
    ) -> *mut tl_error;
    /** Limits the memory that libtorch's allocator takes on each CUDA device to a fraction of the total, above 0 and up to
 1. Fails with `TL_ERROR_VALUE` once the process has used a GPU through libtorch, and with `TL_ERROR_UNSUPPORTED`
 before libtorch 2.10.*/
    pub fn tl_memory_set_limit(fraction: f64) -> *mut tl_error;
    /** Returns the allocator's settings, in the form of `PYTORCH_ALLOC_CONF`. The caller owns the string. Fails with
 `TL_ERROR_UNSUPPORTED` before libtorch 2.10.*/
    pub fn tl_memory_settings(out: *mut *mut tl_string) -> *mut tl_error;
    /** Replaces the allocator's settings with a text in the form of `PYTORCH_ALLOC_CONF`, such as `max_split_size_mb:64`.
 Set them while no other thread calls libtorch. Fails with `TL_ERROR_VALUE` for a wrong text, and with
 `TL_ERROR_UNSUPPORTED` before libtorch 2.10.*/
    pub fn tl_memory_configure(settings: *const ::core::ffi::c_char) -> *mut tl_error;
    /** Returns a GPU's properties, and takes none of its memory. Fails with `TL_ERROR_NOT_IMPLEMENTED` for any device but
 NVIDIA's.*/
    pub fn tl_device_describe(
        device: tl_device,
        out: *mut tl_device_properties,
    ) -> *mut tl_error;
    /// Returns a GPU's name, which the caller owns. Fails as `tl_device_describe` does.
    pub fn tl_device_name(device: tl_device, out: *mut *mut tl_string) -> *mut tl_error;
    /// Returns the kernels that attention may use.
    pub fn tl_attention_kernels(out: *mut tl_attention) -> *mut tl_error;
    /** Sets the kernels that attention may use, for the whole process. A call that none of them can serve is an error. Set
 them while no other thread calls libtorch. Fails, and changes nothing, with `TL_ERROR_VALUE` for an empty set, and
 with `TL_ERROR_UNSUPPORTED` for a kernel that this release lacks.*/
    pub fn tl_set_attention_kernels(kernels: tl_attention) -> *mut tl_error;
    /** Starts to capture the work that the calling thread queues. Until `tl_graph_end`, the stream and its device are the
 thread's current ones, and the work is not run. The caller owns the graph.

 Tensors that are made during the capture come from a pool of the graph's own. If `pool_of` is not null, they come
 from that graph's pool instead. Then replay the graphs only in the order of their capture, and never side by side.

 Fails with `TL_ERROR_VALUE` for a default stream, which cannot capture, and with `TL_ERROR_UNSUPPORTED` unless
 libtorch is a shared one for Linux, of release 2.1 or later.*/
    pub fn tl_graph_begin(
        stream: tl_stream,
        pool_of: *const tl_graph,
        out: *mut *mut tl_graph,
    ) -> *mut tl_error;
    /** Ends the capture, on the thread that began it, and restores that thread's stream and device. Fails if a captured
 call waited for the device, as reading a tensor does. Such a graph can only be freed.*/
    pub fn tl_graph_end(graph: *mut tl_graph) -> *mut tl_error;
    /** Queues the graph's work on the calling thread's current stream for the graph's device. Fails with
 `TL_ERROR_VALUE` if one of its tensors has been resized to other memory, or if the thread is capturing.*/
    pub fn tl_graph_replay(graph: *mut tl_graph) -> *mut tl_error;
    /** Waits for the streams on which the graph was replayed, and frees it. One that is still capturing must be freed on
 the thread that began it.*/
    pub fn tl_graph_free(graph: *mut tl_graph);
    /** Starts to record the operators and ranges of the calling thread, with the sizes of their inputs. With `with_cuda`,
 it also records what the GPUs do. A process has one profiler. Fails with `TL_ERROR_VALUE` if it is running, and with
 `TL_ERROR_UNSUPPORTED` if libtorch was built without Kineto, which writes the trace.*/
    pub fn tl_profiler_start(with_cuda: bool) -> *mut tl_error;
    /** Stops the profiler, on the thread that started it, and writes a trace in Chrome's JSON format, which Perfetto opens.
 A null `path` discards the trace. If the file cannot be created, this fails with `TL_ERROR_FILE`, and the profiler
 keeps running. The path must have no double quote, no control character and, except on Windows, no backslash.*/
    pub fn tl_profiler_stop(path: *const ::core::ffi::c_char) -> *mut tl_error;
    /** Starts a range, which the caller owns. It records nothing unless the profiler is running. The trace shows each
 double quote, backslash and control character of `name` as `_`.*/
    pub fn tl_range_new(
        name: *const ::core::ffi::c_char,
        out: *mut *mut tl_range,
    ) -> *mut tl_error;
    /// Ends a range, and frees it.
    pub fn tl_range_free(range: *mut tl_range);
    /** Returns a copy of a CPU tensor in pinned memory, or the same tensor if it is pinned already. Only copies from and to
 pinned memory can run beside the calling thread. The caller owns the result. Fails unless CUDA is usable.*/
    pub fn tl_tensor_pin(
        tensor: *const tl_tensor,
        out: *mut *mut tl_tensor,
    ) -> *mut tl_error;
    /// Returns whether a tensor is in pinned memory. Without a usable GPU, none is.
    pub fn tl_tensor_is_pinned(
        tensor: *const tl_tensor,
        out: *mut bool,
    ) -> *mut tl_error;
    /** Queues a copy of `source` into `target` on the current stream of the device among theirs, and need not wait for it.
 Wait for that stream before you read a target on the CPU, or change a source there. Both may be freed at once if
 they are pinned by `tl_tensor_pin`, or were made on that stream.*/
    pub fn tl_tensor_copy_async(
        target: *mut tl_tensor,
        source: *const tl_tensor,
    ) -> *mut tl_error;
    /** Tells the allocator that a stream uses a tensor which was made on another one. Once the tensor is freed, its memory
 is then not given out again until that stream has done the work that it has by then.*/
    pub fn tl_tensor_record_stream(
        tensor: *const tl_tensor,
        stream: tl_stream,
    ) -> *mut tl_error;
    /** Returns the number by which DLPack names a stream of CUDA. Before you import a tensor, give the number of your
 current stream to its producer, as the argument `stream` of `__dlpack__`. Fails as `tl_stream_native_handle` does.*/
    pub fn tl_dlpack_stream(stream: tl_stream, out: *mut i64) -> *mut tl_error;
    /** Does what DLPack asks of a producer before it exports a tensor: makes the consumer's stream, given by its number,
 wait for the current stream of the tensor's device. Does nothing for the number -1, or for a tensor on the CPU.
 Fails with `TL_ERROR_VALUE` for a number that DLPack forbids, and for the per-thread default stream.*/
    pub fn tl_dlpack_hand_over(
        tensor: *const tl_tensor,
        consumer_stream: i64,
    ) -> *mut tl_error;
}
