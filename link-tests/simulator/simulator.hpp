// A STAND-IN for NVIDIA's CUDA runtime and driver, with two devices. It is preloaded, so that the real libtorch runs on
// it. It runs no kernel. It keeps device memory from the host, and holds back a stream's work until something waits.
//
// It uses no header of NVIDIA's, so one build serves CUDA 12 and 13. The numbers are those of `driver_types.h`.

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace simulator {

enum Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_device = 101,
  invalid_context = 201,
  invalid_handle = 400,
  illegal_state = 401,
  not_ready = 600,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  captured_event = 907,
};

constexpr int device_count = 2;
constexpr size_t device_bytes = size_t(4) << 30;
constexpr int multiprocessors = 4;

inline thread_local int current_device = 0;
inline thread_local Status last_error = success;
// The device whose context is current on this thread, or -1.
inline thread_local int bound_context = -1;
inline bool has_context[device_count] = {};

// It is never destroyed, because libtorch calls the runtime from its own static destructors.
template <class T> T &lasting() {
  static T *value = new T;
  return *value;
}

// Runs the body of a function of the runtime, which keeps an error for `cudaGetLastError`.
template <class Body> Status without_context(Body &&body) {
  const std::lock_guard lock(lasting<std::recursive_mutex>());
  const Status status = body();
  if (status != success) {
    last_error = status;
  }
  return status;
}

// Runs the body of a function that first makes the current device's context current, as most of the runtime's do.
template <class Body> Status in_context(Body &&body) {
  return without_context([&] {
    bound_context = current_device;
    has_context[current_device] = true;
    return body();
  });
}

// Stores a result.
template <class T, class Value> Status give(T *out, Value value) {
  if (out != nullptr) {
    *out = T(value);
  }
  return success;
}

using Work = std::function<void()>;

struct Graph {
  std::vector<Work> work;
  unsigned long long id = 0;
  bool is_invalid = false;
  bool is_capturing = true;
};

struct Stream {
  int device = 0;
  std::deque<Work> pending = {};
  // The number of pieces of work that have been queued, and of those that have run.
  uint64_t queued = 0, done = 0;
  unsigned polls = 0;
  // The graph that takes the stream's work while it is capturing.
  std::shared_ptr<Graph> graph = {};

  bool is_capturing() const { return graph && graph->is_capturing; }
  void add(Work work);
  void run_until(uint64_t count);
  // Fails, and spoils the capture, if the stream is capturing.
  Status synchronize();
};

// Returns the stream for a handle. The handles 0, 1 and 2 stand for the current device's default stream.
Stream &stream_of(Stream *handle);

Status synchronize_device(int device);

// Says that the simulator lacks a function, and returns the error for that.
Status lacks(const char *function);

// Returns whether the runtime that libtorch was built for is CUDA 13 or later.
bool is_cuda_13();

} // namespace simulator
