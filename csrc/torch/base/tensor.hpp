#pragma once

#include "common.hpp"

#include <ATen/core/Tensor.h>

namespace tl {

// Takes ownership of the handle's reference.
inline at::Tensor adopt(const tl_tensor *handle) {
  using Pointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
  return at::Tensor(Pointer::reclaim(reinterpret_cast<c10::TensorImpl *>(const_cast<tl_tensor *>(handle))));
}

// An at::Tensor for a borrowed handle. It does not change the refcount.
class Borrowed {
public:
  Borrowed(const tl_tensor *handle, const char *name) : tensor_(adopt(not_null(handle, name))) {}
  Borrowed(const Borrowed &) = delete;
  Borrowed &operator=(const Borrowed &) = delete;
  ~Borrowed() { tensor_.unsafeReleaseTensorImpl(); }

  const at::Tensor &operator*() const { return tensor_; }
  const at::Tensor *operator->() const { return &tensor_; }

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

// Converts a tensor into a handle that the caller owns.
inline tl_tensor *release(at::Tensor tensor) { return reinterpret_cast<tl_tensor *>(tensor.unsafeReleaseTensorImpl()); }

// Converts a tensor into a handle that the caller owns, or into null if the tensor is undefined.
inline tl_tensor *release_or_null(at::Tensor tensor) { return tensor.defined() ? release(std::move(tensor)) : nullptr; }

inline bool is_dtype(int64_t dtype) { return dtype >= 0 && dtype < int64_t(c10::ScalarType::Undefined); }

c10::ScalarType to_dtype(int64_t dtype);

// Converts a dtype as `to_dtype` does, but fails for a quantized dtype.
c10::ScalarType to_plain_dtype(int64_t dtype);

c10::IntArrayRef to_sizes(const int64_t *sizes, size_t dim);

// Returns the size in bytes of a dense tensor. Fails if a size is negative, or on overflow.
size_t byte_count(c10::IntArrayRef sizes, c10::ScalarType dtype);

// Fails unless a tensor of these sizes and this dtype has exactly `length` bytes.
void check_length(c10::IntArrayRef sizes, c10::ScalarType dtype, size_t length);

// Creates a CPU tensor from a copy of row-major data.
at::Tensor copy_in(const void *data, size_t length, c10::ScalarType dtype, c10::IntArrayRef sizes);

// Returns false if a dense tensor's elements extend past its storage, as after a failed resize or for a packed dtype.
bool is_backed(const at::Tensor &tensor);

void check_backed(const at::Tensor &tensor);

// Copies the tensor's elements, which take `length` bytes, to `data` in row-major order.
void copy_out(const at::Tensor &tensor, void *data, size_t length);

} // namespace tl
