// Calls NVIDIA's driver, which libtorch has loaded by the time that a CUDA device is usable.

#pragma once

#include "../base/common.hpp"
#include "../base/system.hpp"

namespace tl::driver {

#ifdef _WIN32
inline constexpr char library[] = "nvcuda.dll";
#else
inline constexpr char library[] = "libcuda.so.1";
#endif

// Returns whether a usable device is one of NVIDIA's. libtorch also calls AMD's GPUs CUDA.
inline bool serves(c10::Device device) {
  return device.is_cuda() && !contains(built.variant, "rocm") && os::function(library, "cuDeviceGet") != nullptr;
}

// Calls a function of the driver, and fails unless it succeeds. The arguments must have the parameters' exact types.
template <class... Arguments> void call(const char *name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(os::function(library, name));
  if (function == nullptr) {
    fail(TL_ERROR_UNSUPPORTED, std::string("NVIDIA's driver lacks ") + name + ": install a newer one");
  }
  if (const int status = function(arguments...); status != 0) {
    fail(TL_ERROR_BACKEND_NOT_USABLE,
         std::string(name) + " of NVIDIA's driver failed with error " + std::to_string(status));
  }
}

// Returns the driver's handle for a device that has an index.
inline int handle_of(c10::Device device) {
  int handle = 0;
  call("cuDeviceGet", &handle, int(device.index()));
  return handle;
}

// Gives the calling thread the context of its current device, unless it has one. CUDA's runtime does that in its first
// call on a thread, but code that calls only the driver, as a package may, would fail with "invalid device context".
inline void bind_context(c10::Device current) {
  // Looking a function up takes the loader's lock, so a thread does it only once.
  static thread_local bool is_bound = false;
  if (is_bound || !serves(current)) {
    return;
  }
  void *context = nullptr;
  call("cuCtxGetCurrent", &context);
  if (context == nullptr) {
    call("cuDevicePrimaryCtxRetain", &context, handle_of(current));
    call("cuCtxSetCurrent", context);
  }
  is_bound = true;
}

} // namespace tl::driver
