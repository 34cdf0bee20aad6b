// What every file of the shim uses: the barrier against exceptions, and argument checks.

#pragma once

#include "../include/tensorlink/torch.h"

#include <c10/core/Device.h>
#include <torch/version.h>

#include <string>
#include <utility>

#define TL_TORCH_AT_LEAST(major, minor) (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major)*100 + (minor))

namespace tl {

// An error that the shim itself finds. Unlike libtorch's, it takes no backtrace.
struct Failure {
  tl_error_code kind;
  std::string message;
};

[[noreturn]] void fail(tl_error_code kind, std::string message);

// Turns the exception that is being handled into an owned error.
tl_error *current_error() noexcept;

// Runs the body of an exported function.
template <class Body> tl_error *guarded(Body &&body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

[[noreturn]] void fail_null(const char *name);

template <class T> T &deref(T *pointer, const char *name) {
  if (pointer == nullptr) {
    fail_null(name);
  }
  return *pointer;
}

// What an argument points to, or an error that names it.
#define TL_DEREF(pointer) ::tl::deref(pointer, #pointer)

// Runs a body whose value goes to `out`. Null is refused first, so that no result is ever leaked.
template <class T, class Body> tl_error *returning(T *out, Body &&body) noexcept {
  return guarded([&] {
    T &result = TL_DEREF(out);
    result = body();
  });
}

tl_string *new_string(std::string text);

c10::Device to_device(tl_device device);
tl_device from_device(c10::Device device);

// The same as to_device, and fails with the exact cause unless the device is there.
c10::Device to_usable_device(tl_device device);

// The name of a device type, as in "cuda:1". Fails for a number that is none.
const char *device_type_name(tl_device_type kind);

// How many devices of a type are usable; 0 unless it is registered.
int32_t usable_devices(tl_device_type kind);

} // namespace tl
