// Kernels are registered and launched, but not run. The simulator only notes each one whose turn has come.
// With the variable SIMULATOR_TRACE, it also prints each launch.

#include "simulator.hpp"

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <unordered_map>

using namespace simulator;

namespace {

struct Size {
  unsigned x, y, z;
};

struct Configuration {
  Size grid, block;
  size_t shared_memory;
  Stream *stream;
};

struct Launch {
  const char *name;
  int device;
};

using Names = std::unordered_map<const void *, const char *>;
thread_local Configuration configuration;

} // namespace

// Tests call this. It returns how many kernels with `part` in their mangled name have had their turn on a device.
EXPORT size_t simulator_kernels_run(const char *part, int device) {
  const std::lock_guard lock(lasting<std::recursive_mutex>());
  size_t count = 0;
  for (const Launch &launch : lasting<std::vector<Launch>>()) {
    count += launch.device == device && std::string_view(launch.name).find(part) != std::string_view::npos;
  }
  return count;
}

EXPORT void **__cudaRegisterFatBinary(void *code) { return static_cast<void **>(code); }

EXPORT void __cudaRegisterFatBinaryEnd(void **) {}

EXPORT void __cudaUnregisterFatBinary(void **) {}

EXPORT void __cudaRegisterVar() {}

EXPORT void __cudaRegisterFunction(void **, const void *on_host, char *, const char *name) {
  const std::lock_guard lock(lasting<std::recursive_mutex>());
  lasting<Names>()[on_host] = name;
}

EXPORT unsigned __cudaPushCallConfiguration(Size grid, Size block, size_t shared_memory, Stream *stream) {
  configuration = {grid, block, shared_memory, stream};
  return 0;
}

EXPORT Status __cudaPopCallConfiguration(Size *grid, Size *block, size_t *shared_memory, Stream **stream) {
  give(grid, configuration.grid);
  give(block, configuration.block);
  give(shared_memory, configuration.shared_memory);
  return give(stream, configuration.stream);
}

EXPORT Status __cudaGetKernel(const void **kernel, const void *on_host) { return give(kernel, on_host); }

// As in CUDA, a kernel can be launched only on a stream of the current device.
EXPORT Status cudaLaunchKernel(const void *kernel, Size, Size, void **, size_t, Stream *handle) {
  return in_context([&] {
    Stream &stream = stream_of(handle);
    const auto name = lasting<Names>().find(kernel);
    if (name == lasting<Names>().end() || stream.device != current_device) {
      return invalid_handle;
    }
    if (std::getenv("SIMULATOR_TRACE") != nullptr) {
      std::fprintf(stderr, "launched %s on the simulated device %d\n", name->second, stream.device);
    }
    stream.add([launch = Launch{name->second, stream.device}] { lasting<std::vector<Launch>>().push_back(launch); });
    return success;
  });
}

EXPORT Status __cudaLaunchKernel(const void *kernel, Size grid, Size block, void **arguments, size_t shared_memory,
                                 Stream *stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_memory, stream);
}
