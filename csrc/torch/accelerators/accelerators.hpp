// Helpers for the files of the feature `accelerators`.

#pragma once

#include "../base/stream.hpp"
#include "../tensors/tensors.hpp"

#include <ATen/Context.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

namespace tl {

inline const c10::impl::DeviceGuardImplInterface &guard_of(c10::Device device) {
  return *c10::impl::getDeviceGuardImpl(device.type());
}

// Checks that a device is usable, initializes its backend, and returns the device with its index filled in.
inline c10::Device started(tl_device where) {
  const c10::Device device = to_usable_device(where);
  if (device.is_cpu() || device.is_meta()) {
    return device;
  }
#if TL_TORCH_AT_LEAST(2, 6)
  at::globalContext().lazyInitDevice(device.type());
#else
  if (device.is_cuda()) {
    at::globalContext().lazyInitCUDA();
  }
#endif
  return device.has_index() ? device : guard_of(device).getDevice();
}

inline c10::Device accelerator(tl_device where, const char *what) {
  const c10::Device device = started(where);
  if (device.is_cpu() || device.is_meta()) {
    fail(TL_ERROR_NOT_IMPLEMENTED, c10::str("the device ", device, " has no ", what, ": only accelerators do"));
  }
  return device;
}

// Returns the stream for a `cudaStream_t` of a started device.
c10::Stream native_stream(c10::Device device, uintptr_t handle);

// Makes `stream` wait for the work that `other` has now.
void wait_for(c10::Stream stream, c10::Stream other);

} // namespace tl
