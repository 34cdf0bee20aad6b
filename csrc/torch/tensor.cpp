#include "tensor.hpp"

#include <ATen/ops/empty.h>

#include <cstring>

namespace tl {
namespace {

constexpr std::pair<tl_dtype, c10::ScalarType> dtypes[] = {
    {TL_DTYPE_UINT8, c10::kByte},
    {TL_DTYPE_INT8, c10::kChar},
    {TL_DTYPE_INT16, c10::kShort},
    {TL_DTYPE_INT32, c10::kInt},
    {TL_DTYPE_INT64, c10::kLong},
    {TL_DTYPE_FLOAT16, c10::kHalf},
    {TL_DTYPE_FLOAT32, c10::kFloat},
    {TL_DTYPE_FLOAT64, c10::kDouble},
    {TL_DTYPE_COMPLEX32, c10::kComplexHalf},
    {TL_DTYPE_COMPLEX64, c10::kComplexFloat},
    {TL_DTYPE_COMPLEX128, c10::kComplexDouble},
    {TL_DTYPE_BOOL, c10::kBool},
    {TL_DTYPE_BFLOAT16, c10::kBFloat16},
};

static_assert([] {
  for (const auto &[ours, theirs] : dtypes) {
    if (ours != int(theirs)) {
      return false;
    }
  }
  return true;
}());

// libtorch's kernels handle no more.
constexpr size_t max_dim = 64;

c10::ScalarType to_dtype(tl_dtype dtype) {
  for (const auto &[ours, theirs] : dtypes) {
    if (ours == dtype) {
      return theirs;
    }
  }
  fail(TL_ERROR_TYPE, std::to_string(dtype) + " is not a dtype: use a TL_DTYPE_ constant");
}

c10::IntArrayRef to_sizes(const int64_t *sizes, size_t dim) {
  if (dim > max_dim) {
    fail(TL_ERROR_VALUE, "a tensor has at most " + std::to_string(max_dim) + " dimensions, not " + std::to_string(dim));
  }
  return dim == 0 ? c10::IntArrayRef() : c10::IntArrayRef(&TL_DEREF(sizes), dim);
}

size_t byte_count(c10::IntArrayRef sizes, c10::ScalarType dtype) {
  auto bytes = int64_t(c10::elementSize(dtype));
  for (const int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) {
      fail(TL_ERROR_VALUE, c10::str("the sizes ", sizes, size < 0 ? " have a negative one" : " overflow 64 bits"));
    }
  }
  return size_t(bytes);
}

void copy_bytes(void *to, const void *from, size_t length) {
  if (length > 0) {
    std::memcpy(&deref(static_cast<char *>(to), "data"), &deref(static_cast<const char *>(from), "data"), length);
  }
}

} // namespace
} // namespace tl

tl_error *tl_tensor_from_data(const void *data, size_t length, tl_dtype dtype, const int64_t *sizes, size_t dim,
                              tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    const c10::ScalarType type = tl::to_dtype(dtype);
    const c10::IntArrayRef shape = tl::to_sizes(sizes, dim);
    const size_t needed = tl::byte_count(shape, type);
    if (length != needed) {
      tl::fail(TL_ERROR_VALUE,
               c10::str("a ", type, " tensor of sizes ", shape, " has ", needed, " bytes, but the data has ", length));
    }
    at::Tensor tensor = at::empty(shape, at::TensorOptions(tl::to_usable_device({TL_DEVICE_CPU, -1})).dtype(type));
    tl::copy_bytes(tensor.data_ptr(), data, length);
    return tl::release(std::move(tensor));
  });
}

tl_error *tl_tensor_copy_data(const tl_tensor *tensor, void *data, size_t capacity) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    const size_t needed = tl::byte_count(source->sizes(), source->scalar_type());
    if (capacity < needed) {
      tl::fail(TL_ERROR_VALUE, c10::str("the tensor has ", needed, " bytes, but the buffer has room for ", capacity));
    }
    // Conjugation and negation can be flags on a view, which a copy of its bytes would lose.
    const at::Tensor plain = source->cpu().resolve_conj().resolve_neg().contiguous();
    tl::copy_bytes(data, plain.data_ptr(), needed);
  });
}

tl_error *tl_tensor_to_device(const tl_tensor *tensor, tl_device device, tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    return tl::release(source->to(source->options().device(tl::to_usable_device(device))));
  });
}

tl_error *tl_tensor_add(const tl_tensor *left, const tl_tensor *right, tl_tensor **out) noexcept {
  return tl::returning(out, [&] { return tl::release(TL_BORROW(left)->add(*TL_BORROW(right))); });
}

tl_error *tl_tensor_sizes(const tl_tensor *tensor, const int64_t **sizes, size_t *dim) noexcept {
  return tl::returning(dim, [&] {
    const c10::IntArrayRef shape = TL_BORROW(tensor)->sizes();
    TL_DEREF(sizes) = shape.data();
    return shape.size();
  });
}

tl_error *tl_tensor_numel(const tl_tensor *tensor, int64_t *out) noexcept {
  return tl::returning(out, [&] { return TL_BORROW(tensor)->numel(); });
}

tl_error *tl_tensor_dtype(const tl_tensor *tensor, tl_dtype *out) noexcept {
  return tl::returning(out, [&] { return tl_dtype(TL_BORROW(tensor)->scalar_type()); });
}

tl_error *tl_tensor_device(const tl_tensor *tensor, tl_device *out) noexcept {
  return tl::returning(out, [&] { return tl::from_device(TL_BORROW(tensor)->device()); });
}

void tl_tensor_free(tl_tensor *tensor) noexcept {
  if (tensor != nullptr) {
    tl::Borrowed::Pointer::reclaim(reinterpret_cast<c10::TensorImpl *>(tensor));
  }
}
