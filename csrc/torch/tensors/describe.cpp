#include "tensors.hpp"

#include <ATen/core/Formatting.h>
#include <ATen/ops/imag_ops.h>
#include <ATen/ops/real_ops.h>

#include <sstream>

namespace tl {

static_assert(TL_LAYOUT_STRIDED == int(c10::kStrided) && TL_LAYOUT_SPARSE_COO == int(c10::kSparse));
static_assert(TL_LAYOUT_SPARSE_CSR == int(c10::kSparseCsr) && TL_LAYOUT_MKLDNN == int(c10::kMkldnn));
static_assert(TL_LAYOUT_SPARSE_CSC == int(c10::kSparseCsc) && TL_LAYOUT_SPARSE_BSR == int(c10::kSparseBsr));
static_assert(TL_LAYOUT_SPARSE_BSC == int(c10::kSparseBsc));
#if TL_TORCH_AT_LEAST(2, 2)
static_assert(TL_LAYOUT_JAGGED == int(c10::kJagged));
#endif
static_assert(TL_MEMORY_FORMAT_CONTIGUOUS == int(c10::MemoryFormat::Contiguous));
static_assert(TL_MEMORY_FORMAT_PRESERVE == int(c10::MemoryFormat::Preserve));
static_assert(TL_MEMORY_FORMAT_CHANNELS_LAST == int(c10::MemoryFormat::ChannelsLast));
static_assert(TL_MEMORY_FORMAT_CHANNELS_LAST_3D == int(c10::MemoryFormat::ChannelsLast3d));

c10::MemoryFormat to_memory_format(int64_t format) {
  if (!is_memory_format(format)) {
    fail(TL_ERROR_VALUE, std::to_string(format) + " is not a memory format: use a TL_MEMORY_FORMAT_ constant");
  }
  return c10::MemoryFormat(format);
}

void *plain_data(const at::Tensor &tensor) {
  if (tensor.is_conj() || tensor.is_neg()) {
    fail(TL_ERROR_VALUE, "this view's memory does not hold its values: call aten::resolve_conj and aten::resolve_neg");
  }
  if (tensor.is_meta() || tensor._is_zerotensor()) {
    fail(TL_ERROR_VALUE, "this tensor has no memory: it is on the device meta, or a lazy zero");
  }
  check_backed(tensor);
  return tensor.data_ptr();
}

std::vector<at::Tensor> to_tensors(tl_tensor *const *handles, size_t count, const char *name) {
  std::vector<at::Tensor> tensors;
  for (size_t index = 0; index < count; ++index) {
    if (array(handles, count, name)[index] == nullptr) {
      fail_null(c10::str(name, "[", index, "]").c_str());
    }
    tensors.push_back(*Borrowed(handles[index], name));
  }
  return tensors;
}

} // namespace tl

tl_error *tl_tensor_retain(const tl_tensor *tensor, tl_tensor **out) noexcept {
  return tl::reading(out, [&] { return tl::release(*TL_BORROW(tensor)); });
}

tl_error *tl_tensor_undefined(tl_tensor **out) noexcept {
  return tl::reading(out, [] { return tl::release(at::Tensor()); });
}

tl_error *tl_tensor_dim(const tl_tensor *tensor, size_t *out) noexcept {
  return tl::reading(out, [&] { return size_t(TL_BORROW(tensor)->dim()); });
}

tl_error *tl_tensor_strides(const tl_tensor *tensor, const int64_t **strides, size_t *dim) noexcept {
  return tl::reading(dim, [&] {
    const c10::IntArrayRef steps = TL_BORROW(tensor)->strides();
    TL_DEREF(strides) = steps.data();
    return steps.size();
  });
}

tl_error *tl_tensor_storage_offset(const tl_tensor *tensor, int64_t *out) noexcept {
  return tl::reading(out, [&] { return TL_BORROW(tensor)->storage_offset(); });
}

tl_error *tl_tensor_layout(const tl_tensor *tensor, tl_layout *out) noexcept {
  return tl::reading(out, [&] { return tl_layout(TL_BORROW(tensor)->layout()); });
}

tl_error *tl_tensor_memory_format(const tl_tensor *tensor, tl_memory_format *out) noexcept {
  return tl::reading(out, [&] { return tl_memory_format(TL_BORROW(tensor)->suggest_memory_format()); });
}

tl_error *tl_tensor_is_contiguous(const tl_tensor *tensor, tl_memory_format format, bool *out) noexcept {
  return tl::reading(out, [&] { return TL_BORROW(tensor)->is_contiguous(tl::to_memory_format(format)); });
}

tl_error *tl_tensor_data(const tl_tensor *tensor, void **out) noexcept {
  return tl::reading(out, [&] { return tl::plain_data(*TL_BORROW(tensor)); });
}

tl_error *tl_tensor_to_string(const tl_tensor *tensor, tl_string **out) noexcept {
  return tl_tensor_format(tensor, 80, out);
}

tl_error *tl_tensor_format(const tl_tensor *tensor, int32_t width, tl_string **out) noexcept {
  return tl::returning(out, [&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    // libtorch never finishes printing a matrix if not even one column fits on a line.
    if (width < 20) {
      tl::fail(TL_ERROR_VALUE, c10::str("a line of ", width, " characters is too short: use 20 or more"));
    }
    tl::check_backed(*source);
    std::ostringstream text;
    // libtorch prints elements as doubles, which would drop the imaginary parts.
    if (source->is_complex()) {
      at::print(text << "real:\n", at::_ops::real::call(*source), width);
      at::print(text << "\nimaginary:\n", at::_ops::imag::call(*source), width);
    } else if (source->is_meta()) {
      text << "[ " << source->toString() << source->sizes() << " ]";
    } else {
      at::print(text, *source, width);
    }
    return tl::new_string(text.str());
  });
}
