// Passes tensors between the shim and libtorch's stable ABI. Only libtorch's headers know what a handle holds.

#include "../private/stable.h"
#include "base/tensor.hpp"

#include <torch/csrc/inductor/aoti_torch/utils.h>

tl_error *tl_private_tensor_to_stable(const tl_tensor *tensor, void **out) noexcept {
  return tl::returning(
      out, [&]() -> void * { return torch::aot_inductor::new_tensor_handle(at::Tensor(*TL_BORROW(tensor))); });
}

tl_error *tl_private_tensor_from_stable(void *handle, tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    const at::Tensor *source = torch::aot_inductor::tensor_handle_to_tensor_pointer(AtenTensorHandle(handle));
    if (source == nullptr || !source->defined()) {
      tl::fail(TL_ERROR_VALUE, "the handle is null, or its tensor is undefined");
    }
    return tl::release(*source);
  });
}
