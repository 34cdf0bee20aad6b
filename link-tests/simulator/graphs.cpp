// The capture of a stream's work as a graph, and its replay.

#include "simulator.hpp"

#include <utility>

using namespace simulator;

namespace {

using Handle = std::shared_ptr<Graph>;

int capture_status(const Stream &stream) {
  constexpr int none = 0, active = 1, invalidated = 2;
  return !stream.is_capturing() ? none : stream.graph->is_invalid ? invalidated : active;
}

} // namespace

EXPORT Status cudaThreadExchangeStreamCaptureMode(int *mode) {
  static thread_local int current = 0;
  std::swap(current, *mode);
  return success;
}

EXPORT Status cudaStreamBeginCapture(Stream *handle, int) {
  static unsigned long long last_id = 0;
  return in_context([&] {
    Stream &stream = stream_of(handle);
    if (&stream != handle || stream.is_capturing()) {
      return &stream != handle ? capture_unsupported : illegal_state;
    }
    stream.graph = std::make_shared<Graph>(Graph{{}, ++last_id});
    return success;
  });
}

EXPORT Status cuStreamBeginCapture_v2(Stream *stream, int mode) { return cudaStreamBeginCapture(stream, mode); }

EXPORT Status cudaStreamEndCapture(Stream *handle, Handle **graph) {
  return in_context([&] {
    Stream &stream = stream_of(handle);
    *graph = nullptr;
    if (!stream.is_capturing()) {
      return illegal_state;
    }
    stream.graph->is_capturing = false;
    return stream.graph->is_invalid ? capture_invalidated : give(graph, new Handle(stream.graph));
  });
}

EXPORT Status cudaStreamIsCapturing(Stream *stream, int *status) {
  return in_context([&] { return give(status, capture_status(stream_of(stream))); });
}

// The releases differ in the parameters that follow these. libtorch passes null for them, but for conditional nodes.
EXPORT Status cudaStreamGetCaptureInfo(Stream *handle, int *status, unsigned long long *id) {
  return in_context([&] {
    const Stream &stream = stream_of(handle);
    give(id, stream.is_capturing() ? stream.graph->id : 0);
    return give(status, capture_status(stream));
  });
}

EXPORT Status cudaStreamGetCaptureInfo_v2(Stream *stream, int *status, unsigned long long *id) {
  return cudaStreamGetCaptureInfo(stream, status, id);
}

EXPORT Status cudaGraphGetNodes(const Handle *graph, void *nodes, size_t *count) {
  return nodes != nullptr ? lacks("the nodes of a graph") : give(count, (*graph)->work.size());
}

EXPORT Status cudaGraphInstantiateWithFlags(Handle **executable, const Handle *graph, unsigned long long) {
  return in_context([&] { return give(executable, new Handle(*graph)); });
}

EXPORT Status cudaGraphInstantiate(Handle **executable, const Handle *graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

EXPORT Status cudaGraphLaunch(const Handle *executable, Stream *stream) {
  return in_context([&] {
    for (const Work &work : (*executable)->work) {
      stream_of(stream).add(work);
    }
    return success;
  });
}

EXPORT Status cudaGraphDestroy(Handle *graph) {
  delete graph;
  return success;
}

EXPORT Status cudaGraphExecDestroy(Handle *executable) { return cudaGraphDestroy(executable); }
