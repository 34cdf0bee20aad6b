// The core's functions on tensors. They are a part of their own, since their speed matters more than that of the rest.

#include "base/tensor.hpp"

#include <ATen/ops/empty.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <cstring>

namespace tl {
namespace {

static_assert(TL_DTYPE_UINT8 == int(c10::kByte) && TL_DTYPE_INT8 == int(c10::kChar));
static_assert(TL_DTYPE_INT16 == int(c10::kShort) && TL_DTYPE_INT32 == int(c10::kInt));
static_assert(TL_DTYPE_INT64 == int(c10::kLong) && TL_DTYPE_BOOL == int(c10::kBool));
static_assert(TL_DTYPE_FLOAT16 == int(c10::kHalf) && TL_DTYPE_BFLOAT16 == int(c10::kBFloat16));
static_assert(TL_DTYPE_FLOAT32 == int(c10::kFloat) && TL_DTYPE_FLOAT64 == int(c10::kDouble));
static_assert(TL_DTYPE_COMPLEX32 == int(c10::kComplexHalf) && TL_DTYPE_COMPLEX64 == int(c10::kComplexFloat));
static_assert(TL_DTYPE_COMPLEX128 == int(c10::kComplexDouble));

// The highest dtype number in each release that added dtypes.
constexpr std::pair<tl_dtype, const char *> dtype_releases[] = {
    {TL_DTYPE_FLOAT8_E4M3FN, "2.1"},  {TL_DTYPE_FLOAT8_E4M3FNUZ, "2.2"},  {36, "2.3"}, {43, "2.6"},
    {TL_DTYPE_FLOAT8_E8M0FNU, "2.7"}, {TL_DTYPE_FLOAT4_E2M1FN_X2, "2.8"},
};

// libtorch's kernels handle at most this many dimensions.
constexpr size_t max_dim = 64;

void copy_bytes(void *to, const void *from, size_t length) {
  if (length > 0) {
    std::memcpy(&deref(static_cast<char *>(to), "data"), &deref(static_cast<const char *>(from), "data"), length);
  }
}

struct Policy : c10::TensorImpl {
  // Returns whether `sizes` is a virtual call, as it is for nested tensors.
  static bool has_custom_sizes(const c10::TensorImpl &impl) {
    return (impl.*&Policy::matches_policy)(SizesStridesPolicy::CustomSizes);
  }
};

[[gnu::noinline]] tl_error *any_sizes(const tl_tensor *tensor, const int64_t **sizes, size_t *dim) noexcept {
  return reading(dim, [&] {
    const c10::IntArrayRef shape = TL_BORROW(tensor)->sizes();
    TL_DEREF(sizes) = shape.data();
    return shape.size();
  });
}

// Receives an error, and owns it.
using Refuse = void (*)(tl_error *);

// Returns the number of sizes, and copies them unless `out` is null.
[[gnu::noinline]] size_t custom_sizes(const c10::TensorImpl &impl, int64_t *out, Refuse refuse) noexcept {
  size_t dim = 0;
  tl_error *error = caught([&] {
    // A nested tensor has a number of dimensions, but no sizes.
    dim = size_t(impl.dim());
    if (out != nullptr) {
      std::copy_n(impl.sizes().data(), dim, out);
    }
  });
  if (error != nullptr) {
    refuse(error);
  }
  return dim;
}

} // namespace

c10::ScalarType to_dtype(int64_t dtype) {
  if (is_dtype(dtype)) {
    return c10::ScalarType(dtype);
  }
  for (const auto &[last, release] : dtype_releases) {
    if (dtype >= 0 && dtype <= last) {
      fail_too_old("the dtype " + std::to_string(dtype), release);
    }
  }
  fail(TL_ERROR_TYPE, std::to_string(dtype) + " is not a dtype: use a TL_DTYPE_ constant");
}

c10::ScalarType to_plain_dtype(int64_t dtype) {
  const c10::ScalarType type = to_dtype(dtype);
  if (c10::isQIntType(type)) {
    fail(TL_ERROR_TYPE, c10::str(type, " needs a scale: make such a tensor with aten::quantize_per_tensor"));
  }
  return type;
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
    if (size < 0 || !multiply_add(bytes, size, 0, bytes)) {
      fail(TL_ERROR_VALUE, c10::str("the sizes ", sizes, size < 0 ? " have a negative one" : " overflow 64 bits"));
    }
  }
  return size_t(bytes);
}

void check_length(c10::IntArrayRef sizes, c10::ScalarType dtype, size_t length) {
  if (const size_t needed = byte_count(sizes, dtype); length != needed) {
    fail(TL_ERROR_VALUE,
         c10::str("a ", dtype, " tensor of sizes ", sizes, " has ", needed, " bytes, but the data has ", length));
  }
}

at::Tensor copy_in(const void *data, size_t length, c10::ScalarType dtype, c10::IntArrayRef sizes) {
  check_length(sizes, dtype, length);
  // A trace must hold the data as a constant. It would otherwise record only that an empty tensor was made.
  const c10::impl::ExcludeDispatchKeyGuard untraced(c10::DispatchKey::Tracer);
  at::Tensor tensor = at::empty(sizes, at::TensorOptions(to_usable_device({TL_DEVICE_CPU, -1})).dtype(dtype));
  copy_bytes(tensor.data_ptr(), data, length);
  return tensor;
}

bool is_backed(const at::Tensor &tensor) {
  if (!tensor.has_storage() || tensor.layout() != c10::kStrided || tensor.is_nested() || tensor.is_meta() ||
      tensor._is_zerotensor() || tensor.numel() == 0) {
    return true;
  }
  int64_t last = tensor.storage_offset();
  for (int64_t index = 0; index < tensor.dim(); ++index) {
    if (tensor.stride(index) < 0 || !multiply_add(tensor.size(index) - 1, tensor.stride(index), last, last)) {
      return false;
    }
  }
  return last < int64_t(tensor.storage().nbytes() / tensor.element_size());
}

void check_backed(const at::Tensor &tensor) {
  if (!is_backed(tensor)) {
    fail(TL_ERROR_VALUE, c10::str("a ", tensor.scalar_type(), " tensor of sizes ", tensor.sizes(), " has only ",
                                  tensor.storage().nbytes(), " bytes: its dtype is packed, or a resize failed"));
  }
}

void copy_out(const at::Tensor &tensor, void *data, size_t length) {
  check_backed(tensor);
  // Conjugation and negation can be flags on a view, which a copy of its bytes would lose.
  const at::Tensor plain = tensor.cpu().resolve_conj().resolve_neg().contiguous();
  copy_bytes(data, (plain._is_zerotensor() ? plain.clone() : plain).data_ptr(), length);
}

} // namespace tl

tl_error *tl_tensor_from_data(const void *data, size_t length, tl_dtype dtype, const int64_t *sizes, size_t dim,
                              tl_tensor **out) noexcept {
  return tl::returning(
      out, [&] { return tl::release(tl::copy_in(data, length, tl::to_plain_dtype(dtype), tl::to_sizes(sizes, dim))); });
}

tl_error *tl_tensor_copy_data(const tl_tensor *tensor, void *data, size_t capacity) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    const size_t needed = tl::byte_count(source->sizes(), source->scalar_type());
    if (capacity < needed) {
      tl::fail(TL_ERROR_VALUE, c10::str("the tensor has ", needed, " bytes, but the buffer has room for ", capacity));
    }
    tl::copy_out(*source, data, needed);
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
  // Bindings call this very often. The fast path has nothing that can throw, so it needs no stack frame.
  const auto *impl = reinterpret_cast<const c10::TensorImpl *>(tensor);
  if (impl == nullptr || sizes == nullptr || dim == nullptr || tl::Policy::has_custom_sizes(*impl)) {
    return tl::any_sizes(tensor, sizes, dim);
  }
  const c10::IntArrayRef shape = impl->sizes();
  *sizes = shape.data();
  *dim = shape.size();
  return nullptr;
}

// The next two functions work like `tl_tensor_dim` and `tl_tensor_sizes`, for a tensor that is not null. They hand an
// error to `refuse`, so that their caller has nothing to check and can jump to them. Only `tensorlink-tch` calls them,
// and they are not a part of the public API.
extern "C" size_t tensorlink_dim(const c10::TensorImpl *impl, tl::Refuse refuse) noexcept {
  return tl::Policy::has_custom_sizes(*impl) ? tl::custom_sizes(*impl, nullptr, refuse) : size_t(impl->dim());
}

extern "C" void tensorlink_copy_sizes(const c10::TensorImpl *impl, int64_t *out, tl::Refuse refuse) noexcept {
  if (tl::Policy::has_custom_sizes(*impl)) {
    tl::custom_sizes(*impl, out, refuse);
    return;
  }
  // There are few sizes, and volatile writes keep the loop from becoming a call of `memcpy`.
  volatile int64_t *next = out;
  for (const int64_t size : impl->sizes()) {
    *next++ = size;
  }
}

tl_error *tl_tensor_numel(const tl_tensor *tensor, int64_t *out) noexcept {
  return tl::reading(out, [&] { return TL_BORROW(tensor)->numel(); });
}

tl_error *tl_tensor_dtype(const tl_tensor *tensor, tl_dtype *out) noexcept {
  return tl::reading(out, [&] { return tl_dtype(TL_BORROW(tensor)->scalar_type()); });
}

tl_error *tl_tensor_device(const tl_tensor *tensor, tl_device *out) noexcept {
  return tl::reading(out, [&] { return tl::from_device(TL_BORROW(tensor)->device()); });
}

void tl_tensor_free(tl_tensor *tensor) noexcept {
  if (tensor != nullptr) {
    tl::adopt(tensor);
  }
}
