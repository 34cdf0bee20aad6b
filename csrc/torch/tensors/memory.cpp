#include "memory.hpp"

#include <c10/core/GradMode.h>

namespace tl {
namespace {

void check_matches(const at::Tensor &tensor, tl_dtype dtype, size_t length) {
  if (tensor.scalar_type() != to_dtype(dtype)) {
    fail(TL_ERROR_TYPE, "the tensor is " + dtype_name(tensor.scalar_type()) + ", not " + dtype_name(to_dtype(dtype)));
  }
  check_length(tensor.sizes(), tensor.scalar_type(), length);
}

} // namespace

size_t extent(c10::ScalarType dtype, c10::IntArrayRef sizes, const int64_t *strides) {
  const size_t dense = byte_count(sizes, dtype);
  if (strides == nullptr) {
    return dense;
  }
  const auto element = int64_t(c10::elementSize(dtype));
  int64_t bytes = element;
  for (size_t index = 0; index < sizes.size(); ++index) {
    int64_t span = 0;
    if (strides[index] < 0 || !multiply_add(std::max<int64_t>(sizes[index] - 1, 0), strides[index], 0, span) ||
        !multiply_add(span, element, bytes, bytes)) {
      fail(TL_ERROR_VALUE, c10::str("the strides ", c10::IntArrayRef(strides, sizes.size()),
                                    strides[index] < 0 ? " have a negative one" : " overflow 64 bits"));
    }
  }
  return dense == 0 ? 0 : size_t(bytes);
}

at::Tensor view_of(c10::Storage storage, c10::ScalarType dtype, c10::IntArrayRef sizes, const int64_t *strides,
                   int64_t offset) {
  const size_t needed = extent(dtype, sizes, strides), before = byte_count({offset}, dtype);
  if (needed > 0 && before + needed > storage.nbytes()) {
    fail(TL_ERROR_VALUE, c10::str("a ", dtype, " tensor of sizes ", sizes, " reaches ", before + needed,
                                  " bytes, but the memory has ", storage.nbytes()));
  }
  const c10::DispatchKeySet keys(c10::computeDispatchKey(dtype, c10::kStrided, storage.device()));
  auto tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, c10::scalarTypeToTypeMeta(dtype));
  c10::TensorImpl *impl = tensor.unsafeGetTensorImpl();
  if (strides == nullptr) {
    impl->set_sizes_contiguous(sizes);
  } else {
    impl->set_sizes_and_strides(sizes, c10::IntArrayRef(strides, sizes.size()));
  }
  impl->set_storage_offset(offset);
  return tensor;
}

} // namespace tl

tl_error *tl_tensor_read(const tl_tensor *tensor, tl_dtype dtype, void *data, size_t length) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    tl::check_matches(*source, dtype, length);
    tl::copy_out(*source, data, length);
  });
}

tl_error *tl_tensor_write(tl_tensor *tensor, tl_dtype dtype, const void *data, size_t length) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed target = TL_BORROW(tensor);
    tl::check_matches(*target, dtype, length);
    tl::check_backed(*target);
    const c10::AutoGradMode no_grad(false);
    // Copies through a temporary tensor, because `data` may be unaligned, or may be the tensor's own memory.
    target->copy_(tl::copy_in(data, length, tl::to_plain_dtype(dtype), target->sizes()));
  });
}

tl_error *tl_tensor_to_dtype(const tl_tensor *tensor, tl_dtype dtype, tl_tensor **out) noexcept {
  return tl::returning(out, [&] { return tl::release(TL_BORROW(tensor)->to(tl::to_plain_dtype(dtype))); });
}

tl_error *tl_tensor_from_memory(tl_memory memory, tl_dtype dtype, const int64_t *sizes, const int64_t *strides,
                                size_t dim, tl_tensor **out) noexcept {
  tl::Foreign owner(memory.deleter, memory.context);
  return tl::returning(out, [&] {
    if (memory.length > size_t(INT64_MAX) / 2) {
      tl::fail(TL_ERROR_VALUE, c10::str("no memory has ", memory.length, " bytes"));
    }
    return tl::release(tl::wrap_memory(std::move(owner), memory.data, memory.length, memory.device,
                                       tl::to_plain_dtype(dtype), tl::to_sizes(sizes, dim), strides));
  });
}

tl_error *tl_tensor_lock_storage(tl_tensor *tensor) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed locked = TL_BORROW(tensor);
    if (!locked->has_storage()) {
      tl::fail(TL_ERROR_VALUE, "this tensor is " + locked->toString() + ", but must be dense");
    }
    locked->storage().unsafeGetStorageImpl()->set_resizable(false);
  });
}
