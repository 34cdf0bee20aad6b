// The capture and replay of graphs.

#include "../tensors/capture.hpp"
#include "../tensors/driver.hpp"
#include "accelerators.hpp"
#include "cuda_graph.hpp"

#include <ATen/record_function.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/StreamGuard.h>

#include <unordered_set>

struct tl_graph {
  tl_graph(std::unique_ptr<tl::CudaGraph> graph, c10::Device device, std::unique_ptr<c10::StreamGuard> capture)
      : graph(std::move(graph)), device(device), capture(std::move(capture)) {}

  // A replay that has not run yet still needs the memory that is about to be freed.
  ~tl_graph() {
    for (const c10::Stream &stream : replayed_on) {
      tl_error_free(tl::caught([&] { tl::guard_of(device).synchronizeStream(stream); }));
    }
  }

  tl::Captured captured;
  at::CallbackHandle observer = 0;
  std::unordered_set<c10::Stream> replayed_on;
  std::unique_ptr<tl::CudaGraph> graph;
  c10::Device device;
  // Keeps the stream current during the capture, and is null after it.
  std::unique_ptr<c10::StreamGuard> capture;
  bool is_complete = false;
  // Another graph that was freed during this capture. Some releases abort if one is destroyed before a capture ends.
  std::unique_ptr<tl_graph> freed = nullptr;
};

namespace tl {
namespace {

// The graph that this thread is capturing, if any.
thread_local tl_graph *capturing = nullptr;

void require_complete(const tl_graph &graph) {
  if (!graph.is_complete) {
    fail(TL_ERROR_VALUE, graph.capture ? "the graph is still capturing: call tl_graph_end first"
                                       : "the capture of this graph failed: free it, and capture another");
  }
}

// Passes each tensor of an argument or a result to a method of the thread's capture.
void visit(const c10::IValue &value, void (Captured::*method)(const at::Tensor &)) {
  if (value.isTensor()) {
    (Captured::current->*method)(value.toTensor());
  } else if (value.isList()) {
    for (const c10::IValue &item : value.toListRef()) {
      visit(item, method);
    }
  } else if (value.isObject() || value.isTuple() || value.isGenericDict()) {
    // The fused kernels of a TorchScript module use its tensors without passing them to an operator.
    Captured::current->keep(value);
  }
}

// Has the thread's operators report their tensors. autograd's threads inherit the callbacks, but not the capture.
at::CallbackHandle observe_operators() {
  const auto before = [](const at::RecordFunction &call) -> std::unique_ptr<at::ObserverContext> {
    for (size_t index = 0; Captured::current != nullptr && index < call.inputs().size(); ++index) {
      visit(call.inputs()[index], &Captured::use);
    }
    return nullptr;
  };
  const auto after = [](const at::RecordFunction &call, at::ObserverContext *) {
    for (size_t index = 0; Captured::current != nullptr && index < call.outputs().size(); ++index) {
      visit(call.outputs()[index], &Captured::note_output);
    }
  };
  at::RecordFunctionCallback callback(before, after);
  callback.needsInputs(true).needsOutputs(true);
  callback.scopes({at::RecordScope::FUNCTION, at::RecordScope::TORCHSCRIPT_FUNCTION});
  return at::addThreadLocalCallback(callback);
}

std::unique_ptr<CudaGraph> begin_capture(CudaGraph::Pool pool) {
  // If the capture cannot begin, the object is left allocated, because its destructor then aborts in some releases.
  auto *graph = new CudaGraph;
  graph->begin(pool);
  return std::unique_ptr<CudaGraph>(graph);
}

// After a failed capture, older releases leave the allocator and the generators believing that it goes on, so that
// cached memory is never released again. Ending an empty capture in its place makes them finish their work.
void recover([[maybe_unused]] CudaGraph &graph, [[maybe_unused]] const c10::Stream &stream) {
#if !TL_TORCH_AT_LEAST(2, 15)
  // The method is `c10::cuda::CUDAStream::stream`, and that class has a `c10::Stream` as its only member.
  const auto handle_of = reinterpret_cast<void *(*)(const c10::Stream *)>(
      os::function("libc10_cuda.so", "_ZNK3c104cuda10CUDAStream6streamEv"));
  if (handle_of != nullptr) {
    driver::call("cuStreamBeginCapture_v2", handle_of(&stream), CudaGraph::thread_local_mode);
    graph.end();
  }
#endif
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
    if (tl::capturing != nullptr) {
      tl::fail(TL_ERROR_VALUE, "this thread is capturing a graph already: call tl_graph_end first");
    }
    if (pool_of != nullptr) {
      tl::require_complete(*pool_of);
    }
    auto capture = std::make_unique<c10::StreamGuard>(tl::to_stream(stream));
    auto graph = tl::begin_capture(pool_of ? pool_of->graph->pool() : tl::CudaGraph::Pool{0, 0});
    tl::capturing = new tl_graph(std::move(graph), device, std::move(capture));
    tl::capturing->observer = tl::observe_operators();
    tl::Captured::current = &tl::capturing->captured;
    return tl::capturing;
  });
}

tl_error *tl_graph_end(tl_graph *graph) noexcept {
  return tl::guarded([&] {
    if (&TL_DEREF(graph) != tl::capturing) {
      tl::fail(TL_ERROR_VALUE, "the graph is not capturing on this thread: end it once, on the thread that began it");
    }
    tl::capturing = nullptr;
    tl::Captured::current = nullptr;
    at::removeCallback(graph->observer);
    graph->captured.finish();

    const std::unique_ptr<tl_graph> freed = std::move(graph->freed);
    const std::unique_ptr<c10::StreamGuard> capture = std::move(graph->capture);
    // The caller may have changed the current stream since, and libtorch ends the capture on the current one.
    const c10::StreamGuard on_own_stream(capture->current_stream());
    try {
      graph->graph->end();
    } catch (...) {
      tl_error_free(tl::caught([&] { tl::recover(*graph->graph, capture->current_stream()); }));
      throw;
    }
    graph->is_complete = true;
  });
}

tl_error *tl_graph_replay(tl_graph *graph) noexcept {
  return tl::guarded([&] {
    tl::require_complete(TL_DEREF(graph));
    if (tl::capturing != nullptr) {
      tl::fail(TL_ERROR_VALUE, "a graph cannot be replayed while this thread captures another");
    }
    if (graph->captured.has_moved()) {
      tl::fail(TL_ERROR_VALUE, "a tensor of this graph has grown since the capture: capture the graph again");
    }
    const c10::DeviceGuard guard(graph->device);
    graph->replayed_on.insert(tl::guard_of(graph->device).getStream(graph->device));
    graph->graph->replay();
  });
}

void tl_graph_free(tl_graph *graph) noexcept {
  std::unique_ptr<tl_graph> owned(graph);
  if (graph == nullptr || tl::capturing == nullptr) {
    return;
  }
  if (graph == tl::capturing) {
    return tl_error_free(tl_graph_end(graph));
  }
  graph->freed = std::exchange(tl::capturing->freed, std::move(owned));
}
