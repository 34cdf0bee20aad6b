// What NVIDIA's driver says about a GPU. libtorch has this only behind CUDA's headers.

#include "../tensors/driver.hpp"
#include "accelerators.hpp"

namespace tl {
namespace {

int nvidia_gpu(tl_device where) {
  const c10::Device device = to_usable_device(where);
  if (!driver::serves(device)) {
    fail(TL_ERROR_NOT_IMPLEMENTED, c10::str("only NVIDIA's GPUs can be described, and ", device, " is not one"));
  }
  return driver::handle_of(device.has_index() ? device : guard_of(device).getDevice());
}

} // namespace
} // namespace tl

tl_error *tl_device_describe(tl_device device, tl_device_properties *out) noexcept {
  return tl::returning(out, [&] {
    // These are values of `CUdevice_attribute`.
    constexpr int major = 75, minor = 76, multiprocessor_count = 16;
    const int gpu = tl::nvidia_gpu(device);
    const auto attribute = [&](int which) {
      int value = 0;
      tl::driver::call("cuDeviceGetAttribute", &value, which, gpu);
      return value;
    };
    size_t bytes = 0;
    tl::driver::call("cuDeviceTotalMem_v2", &bytes, gpu);
    return tl_device_properties{attribute(major), attribute(minor), attribute(multiprocessor_count), int64_t(bytes)};
  });
}

tl_error *tl_device_name(tl_device device, tl_string **out) noexcept {
  return tl::returning(out, [&] {
    char name[256] = "";
    tl::driver::call("cuDeviceGetName", name, int(sizeof name - 1), tl::nvidia_gpu(device));
    return tl::new_string(name);
  });
}
