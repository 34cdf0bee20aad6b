#ifndef TENSORLINK_TORCH_GRAPH_H
#define TENSORLINK_TORCH_GRAPH_H

#include "stream.h"

/// Work for a GPU of CUDA that was captured once, and can be replayed with one call. A replay reads and writes the
/// very memory that the captured calls did. The graph keeps alive the tensors, modules and packages that the capturing
/// thread's calls used. Only one thread at a time may use a graph. Free it with `tl_graph_free`.
typedef struct tl_graph tl_graph;

/// Starts to capture the work that the calling thread queues. Until `tl_graph_end`, the stream and its device are the
/// thread's current ones, and the work is not run. The caller owns the graph.
///
/// Tensors that are made during the capture come from a pool of the graph's own. If `pool_of` is not null, they come
/// from that graph's pool instead. Then replay the graphs only in the order of their capture, and never side by side.
///
/// Fails with `TL_ERROR_VALUE` for a default stream, which cannot capture, and with `TL_ERROR_UNSUPPORTED` unless
/// libtorch is a shared one for Linux, of release 2.1 or later.
TL_API tl_error *tl_graph_begin(tl_stream stream, const tl_graph *pool_of, tl_graph **out) TL_NOEXCEPT;

/// Ends the capture, on the thread that began it, and restores that thread's stream and device. Fails if a captured
/// call waited for the device, as reading a tensor does. Such a graph can only be freed.
TL_API tl_error *tl_graph_end(tl_graph *graph) TL_NOEXCEPT;

/// Queues the graph's work on the calling thread's current stream for the graph's device. Fails with
/// `TL_ERROR_VALUE` if one of its tensors has been resized to other memory, or if the thread is capturing.
TL_API tl_error *tl_graph_replay(tl_graph *graph) TL_NOEXCEPT;

/// Waits for the streams on which the graph was replayed, and frees it. One that is still capturing must be freed on
/// the thread that began it.
TL_API void tl_graph_free(tl_graph *graph) TL_NOEXCEPT;

#endif
