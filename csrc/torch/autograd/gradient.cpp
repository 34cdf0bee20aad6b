#include "../tensors/tensors.hpp"

#include <torch/csrc/autograd/autograd.h>

namespace tl {
namespace {

std::vector<at::Tensor> to_gradients(tl_tensor *const *gradients, size_t count) {
  std::vector<at::Tensor> tensors(count);
  for (size_t index = 0; gradients != nullptr && index < count; ++index) {
    if (gradients[index] != nullptr) {
      tensors[index] = *TL_BORROW(gradients[index]);
    }
  }
  return tensors;
}

struct GradOptions {
  explicit GradOptions(tl_grad_flags flags)
      : create(flags & TL_GRAD_CREATE_GRAPH), retain(create || flags & TL_GRAD_RETAIN_GRAPH),
        allow_unused(flags & TL_GRAD_ALLOW_UNUSED) {
    require_group("autograd");
    if (flags & ~(TL_GRAD_RETAIN_GRAPH | TL_GRAD_CREATE_GRAPH | TL_GRAD_ALLOW_UNUSED)) {
      fail(TL_ERROR_VALUE, std::to_string(flags) + " is not a set of TL_GRAD_ flags");
    }
  }

  bool create, retain, allow_unused;
};

std::vector<at::Tensor> at_least_one(tl_tensor *const *handles, size_t count, const char *name) {
  if (count == 0) {
    fail(TL_ERROR_VALUE, c10::str("the argument `", name, "` is empty"));
  }
  return to_tensors(handles, count, name);
}

} // namespace
} // namespace tl

tl_error *tl_tensor_requires_grad(const tl_tensor *tensor, bool *out) noexcept {
  return tl::reading(out, [&] { return TL_BORROW(tensor)->requires_grad(); });
}

tl_error *tl_tensor_set_requires_grad(tl_tensor *tensor, bool requires_grad) noexcept {
  return tl::guarded([&] {
    tl::require_group("autograd");
    TL_BORROW(tensor)->requires_grad_(requires_grad);
  });
}

tl_error *tl_tensor_grad(const tl_tensor *tensor, tl_tensor **out) noexcept {
  return tl::returning(out, [&] { return tl::release_or_null(TL_BORROW(tensor)->grad()); });
}

tl_error *tl_tensor_set_grad(tl_tensor *tensor, const tl_tensor *grad) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed owner = TL_BORROW(tensor);
    const at::Tensor value = grad == nullptr ? at::Tensor() : *TL_BORROW(grad);
    if (grad == tensor) {
      tl::fail(TL_ERROR_VALUE, "a tensor cannot be its own gradient");
    }
    if (value.defined() &&
        (value.sizes() != owner->sizes() || value.dtype() != owner->dtype() || value.device() != owner->device())) {
      tl::fail(TL_ERROR_VALUE, c10::str("the gradient is ", value.toString(), value.sizes(), ", but the tensor is ",
                                        owner->toString(), owner->sizes()));
    }
    owner->mutable_grad() = value;
  });
}

tl_error *tl_autograd_backward(tl_tensor *const *outputs, tl_tensor *const *gradients, size_t count,
                               tl_grad_flags flags) noexcept {
  return tl::guarded([&] {
    const tl::GradOptions options(flags);
    const auto roots = tl::at_least_one(outputs, count, "outputs");
    torch::autograd::backward(roots, tl::to_gradients(gradients, count), options.retain, options.create);
  });
}

tl_error *tl_autograd_grad(tl_tensor *const *outputs, tl_tensor *const *gradients, size_t count,
                           tl_tensor *const *inputs, size_t input_count, tl_grad_flags flags,
                           tl_tensor **out) noexcept {
  return tl::guarded([&] {
    const tl::GradOptions options(flags);
    TL_DEREF(out);
    const auto roots = tl::at_least_one(outputs, count, "outputs");
    auto grads =
        torch::autograd::grad(roots, tl::at_least_one(inputs, input_count, "inputs"),
                              tl::to_gradients(gradients, count), options.retain, options.create, options.allow_unused);
    for (size_t index = 0; index < input_count; ++index) {
      out[index] = tl::release_or_null(std::move(grads[index]));
    }
  });
}
