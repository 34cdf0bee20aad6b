// The devices and the errors of the runtime.

#include "simulator.hpp"

#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <utility>

using namespace simulator;

Status simulator::lacks(const char *function) {
  std::fprintf(stderr, "the simulated CUDA runtime lacks %s\n", function);
  return without_context([] { return not_supported; });
}

bool simulator::is_cuda_13() {
  void *runtime = dlopen("libcudart.so.13", RTLD_LAZY | RTLD_NOLOAD);
  return runtime != nullptr && dlclose(runtime) == 0;
}

// The generated stubs call this for each function of the real runtime that has no definition here.
extern "C" int simulator_lacks(const char *function) { return lacks(function); }

EXPORT Status cudaGetLastError() { return std::exchange(last_error, success); }

EXPORT Status cudaPeekAtLastError() { return last_error; }

EXPORT const char *cudaGetErrorString(Status status) {
  switch (status) {
  case out_of_memory:
    return "out of memory";
  case not_supported:
    return "the simulated runtime lacks a function";
  case capture_unsupported:
    return "operation not permitted when stream is capturing";
  case capture_invalidated:
    return "operation failed due to a previous error during capture";
  default:
    static thread_local char text[48];
    std::snprintf(text, sizeof text, "error %d of the simulated runtime", int(status));
    return text;
  }
}

EXPORT const char *cudaGetErrorName(Status status) { return cudaGetErrorString(status); }

EXPORT Status cudaDriverGetVersion(int *version) { return give(version, 13020); }

EXPORT Status cudaRuntimeGetVersion(int *version) { return give(version, is_cuda_13() ? 13020 : 12040); }

EXPORT Status cudaGetDeviceCount(int *count) { return give(count, device_count); }

EXPORT Status cudaGetDevice(int *device) { return give(device, current_device); }

EXPORT Status cudaSetDevice(int device) {
  if (device < 0 || device >= device_count) {
    return without_context([] { return invalid_device; });
  }
  current_device = device;
  return in_context([] { return success; });
}

EXPORT Status cudaDeviceSynchronize() {
  return in_context([] { return synchronize_device(current_device); });
}

EXPORT Status cudaDeviceCanAccessPeer(int *can, int, int) { return give(can, 0); }

EXPORT Status cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  give(least, 0);
  return give(greatest, -3);
}

// Fills the fields of `cudaDeviceProp` that libtorch reads, by their offsets. CUDA 13 dropped some before the last two.
EXPORT Status cudaGetDeviceProperties(char *properties, int device) {
  if (device < 0 || device >= device_count) {
    return without_context([] { return invalid_device; });
  }
  const auto set = [&](size_t offset, auto value) { std::memcpy(properties + offset, &value, sizeof value); };
  constexpr size_t common_length = 700, total_memory = 288, shared_memory = 296, warp_size = 308, block_threads = 320;
  constexpr size_t block_sizes = 324, grid_sizes = 336, major = 360;
  std::memset(properties, 0, common_length);
  std::snprintf(properties, 256, "Simulated GPU %d", device);
  set(total_memory, device_bytes);
  set(shared_memory, size_t(48) << 10);
  set(warp_size, 32);
  set(block_threads, 1024);
  for (size_t axis = 0; axis < 3; ++axis) {
    set(block_sizes + 4 * axis, axis < 2 ? 1024 : 64);
    set(grid_sizes + 4 * axis, axis == 0 ? INT32_MAX : 65535);
  }
  set(major, 9);
  set(is_cuda_13() ? 384 : 388, multiprocessors);
  set(is_cuda_13() ? 604 : 624, 2048);
  return success;
}

EXPORT Status cudaGetDeviceProperties_v2(char *properties, int device) {
  return cudaGetDeviceProperties(properties, device);
}
