#pragma once

#include "tensors.hpp"

#include <c10/core/impl/DeviceGuardImplInterface.h>

namespace tl {

// Creates a tensor over `length` bytes at `data`. It keeps `owner` alive for as long as it needs those bytes.
template <class Owner>
at::Tensor wrap_memory(Owner owner, void *data, size_t length, tl_device where, c10::ScalarType dtype,
                       c10::IntArrayRef sizes, const int64_t *strides) {
  c10::Device device = to_usable_device(where);
  if (device.is_cpu()) {
    device = c10::kCPU;
  } else if (!device.has_index()) {
    device = c10::impl::getDeviceGuardImpl(device.type())->getDevice();
  }
  if (data == nullptr && length > 0) {
    fail_null("data");
  }
  const size_t alignment = c10::elementSize(dtype) / (c10::isComplexType(dtype) ? 2 : 1);
  if (length > 0 && reinterpret_cast<uintptr_t>(data) % alignment != 0) {
    fail(TL_ERROR_VALUE, c10::str("the memory is not aligned to the ", alignment, " bytes that ", dtype, " needs"));
  }
  const auto free_owner = [](void *context) { delete static_cast<Owner *>(context); };
  c10::DataPtr pointer(data, new Owner(std::move(owner)), free_owner, device);
  return view_of(c10::Storage(c10::Storage::use_byte_size_t(), length, std::move(pointer)), dtype, sizes, strides, 0);
}

} // namespace tl
