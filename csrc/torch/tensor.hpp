// Between tl_tensor handles and at::Tensor.

#pragma once

#include "common.hpp"

#include <ATen/core/Tensor.h>

namespace tl {

// An at::Tensor for a borrowed handle, which leaves the reference count alone.
class Borrowed {
public:
  Borrowed(const tl_tensor *handle, const char *name)
      : tensor_(
            Pointer::reclaim(reinterpret_cast<c10::TensorImpl *>(const_cast<tl_tensor *>(not_null(handle, name))))) {}
  Borrowed(const Borrowed &) = delete;
  Borrowed &operator=(const Borrowed &) = delete;
  ~Borrowed() { tensor_.unsafeReleaseTensorImpl(); }

  const at::Tensor &operator*() const { return tensor_; }
  const at::Tensor *operator->() const { return &tensor_; }

  using Pointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;

private:
  static const tl_tensor *not_null(const tl_tensor *handle, const char *name) {
    if (handle == nullptr) {
      fail_null(name);
    }
    return handle;
  }

  at::Tensor tensor_;
};

#define TL_BORROW(handle) ::tl::Borrowed(handle, #handle)

// Hands the caller this reference.
inline tl_tensor *release(at::Tensor tensor) { return reinterpret_cast<tl_tensor *>(tensor.unsafeReleaseTensorImpl()); }

} // namespace tl
