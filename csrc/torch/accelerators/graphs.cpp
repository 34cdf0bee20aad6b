// The capture and replay of graphs.

#include "accelerators.hpp"
#include "cuda_graph.hpp"

#include <c10/core/DeviceGuard.h>
#include <c10/core/StreamGuard.h>

#include <thread>

struct tl_graph {
  std::unique_ptr<tl::CudaGraph> graph;
  c10::Device device;
  // Keeps the stream current during the capture, and is null after it.
  std::unique_ptr<c10::StreamGuard> capture;
  std::thread::id capturing_thread = std::this_thread::get_id();
  bool is_complete = false;
};

namespace tl {
namespace {

void require_complete(const tl_graph &graph) {
  if (!graph.is_complete) {
    fail(TL_ERROR_VALUE, graph.capture ? "the graph is still capturing: call tl_graph_end first"
                                       : "the capture of this graph failed: free it, and capture another");
  }
}

} // namespace
} // namespace tl

tl_error *tl_graph_begin(tl_stream stream, const tl_graph *pool_of, tl_graph **out) noexcept {
  return tl::returning(out, [&] {
    const c10::Device device = tl::accelerator(stream.device, "graphs");
    if (!device.is_cuda()) {
      tl::fail(TL_ERROR_NOT_IMPLEMENTED, c10::str("the device ", device, " has no graphs: only CUDA does"));
    }
    if (tl::to_stream(stream) == tl::guard_of(device).getDefaultStream(device)) {
      tl::fail(TL_ERROR_VALUE, "a default stream cannot capture a graph: use one from tl_stream_from_pool");
    }
    if (pool_of != nullptr) {
      tl::require_complete(*pool_of);
    }
    auto capture = std::make_unique<c10::StreamGuard>(tl::to_stream(stream));
    std::unique_ptr<tl_graph> made(new tl_graph{std::make_unique<tl::CudaGraph>(), device, std::move(capture)});
    made->graph->begin(pool_of ? pool_of->graph->pool() : tl::CudaGraph::Pool{0, 0});
    return made.release();
  });
}

tl_error *tl_graph_end(tl_graph *graph) noexcept {
  return tl::guarded([&] {
    if (!TL_DEREF(graph).capture || graph->capturing_thread != std::this_thread::get_id()) {
      tl::fail(TL_ERROR_VALUE, "the graph is not capturing on this thread: end it once, on the thread that began it");
    }
    const std::unique_ptr<c10::StreamGuard> capture = std::move(graph->capture);
    // The caller may have changed the current stream since, and libtorch ends the capture on the current one.
    const c10::StreamGuard on_own_stream(capture->current_stream());
    graph->graph->end();
    graph->is_complete = true;
  });
}

tl_error *tl_graph_replay(tl_graph *graph) noexcept {
  return tl::guarded([&] {
    tl::require_complete(TL_DEREF(graph));
    const c10::DeviceGuard guard(graph->device);
    graph->graph->replay();
  });
}

void tl_graph_free(tl_graph *graph) noexcept {
  if (graph != nullptr && graph->capture) {
    tl_error_free(tl_graph_end(graph));
  }
  delete graph;
}
