// Conversions to and from DLPack that behave alike on every release. libtorch's own converters check neither sizes nor
// strides, differ on who frees a refused tensor, and support the versioned form only from 2.9.

#include "memory.hpp"

#include <algorithm>

namespace tl {
namespace {

struct DlpackType {
  tl_dtype dtype;
  uint8_t code, bits;
  uint16_t lanes = 1;
};

constexpr DlpackType dlpack_types[] = {
    {TL_DTYPE_INT8, 0, 8},
    {TL_DTYPE_INT16, 0, 16},
    {TL_DTYPE_INT32, 0, 32},
    {TL_DTYPE_INT64, 0, 64},
    {TL_DTYPE_UINT8, 1, 8},
    {TL_DTYPE_UINT16, 1, 16},
    {TL_DTYPE_UINT32, 1, 32},
    {TL_DTYPE_UINT64, 1, 64},
    {TL_DTYPE_FLOAT16, 2, 16},
    {TL_DTYPE_FLOAT32, 2, 32},
    {TL_DTYPE_FLOAT64, 2, 64},
    {TL_DTYPE_BFLOAT16, 4, 16},
    {TL_DTYPE_COMPLEX32, 5, 32},
    {TL_DTYPE_COMPLEX64, 5, 64},
    {TL_DTYPE_COMPLEX128, 5, 128},
    {TL_DTYPE_BOOL, 6, 8},
    {TL_DTYPE_FLOAT8_E4M3FN, 10, 8},
    {TL_DTYPE_FLOAT8_E4M3FNUZ, 11, 8},
    {TL_DTYPE_FLOAT8_E5M2, 12, 8},
    {TL_DTYPE_FLOAT8_E5M2FNUZ, 13, 8},
    {TL_DTYPE_FLOAT8_E8M0FNU, 14, 8},
    {TL_DTYPE_FLOAT4_E2M1FN_X2, 17, 4, 2},
};

constexpr int32_t dlpack_cpu = 1, dlpack_cuda = 2, dlpack_cuda_host = 3, dlpack_rocm = 10;
constexpr uint64_t dlpack_read_only = 1;

// DLPack has separate device types for AMD and NVIDIA GPUs, while libtorch calls both CUDA.
int32_t dlpack_gpu() { return contains(built.variant, "rocm") ? dlpack_rocm : dlpack_cuda; }

template <class Managed> struct Exported {
  Managed managed{};
  // Holds the storage and copies of the sizes and strides, because the tensor's own may change.
  c10::Storage storage;
  std::vector<int64_t> sizes, strides;
};

template <class Managed> Managed *to_dlpack(const at::Tensor &tensor) {
  const auto type = std::find_if(std::begin(dlpack_types), std::end(dlpack_types),
                                 [&](const DlpackType &type) { return type.dtype == tl_dtype(tensor.scalar_type()); });
  if (type == std::end(dlpack_types)) {
    fail(TL_ERROR_TYPE, "DLPack has no dtype " + dtype_name(tensor.scalar_type()));
  }
  if (!(tensor.is_cpu() || tensor.is_cuda()) || tensor.layout() != c10::kStrided) {
    fail(TL_ERROR_NOT_IMPLEMENTED, "only dense CPU and CUDA tensors go through DLPack, not " + tensor.toString());
  }
  void *data = plain_data(tensor);
  auto *exported = new Exported<Managed>{{}, tensor.storage(), tensor.sizes().vec(), tensor.strides().vec()};
  Managed &managed = exported->managed;
  managed.view = {data,
                  tensor.is_cpu() ? dlpack_cpu : dlpack_gpu(),
                  tensor.is_cpu() ? 0 : tensor.device().index(),
                  int32_t(exported->sizes.size()),
                  type->code,
                  type->bits,
                  type->lanes,
                  exported->sizes.data(),
                  exported->strides.data(),
                  0};
  managed.manager = exported;
  managed.deleter = [](Managed *self) { delete static_cast<Exported<Managed> *>(self->manager); };
  return &managed;
}

template <class Owner> tl_tensor *from_dlpack(Owner owner, const tl_dlpack_view &view) {
  const auto type = std::find_if(std::begin(dlpack_types), std::end(dlpack_types), [&](const DlpackType &type) {
    return type.code == view.type_code && type.bits == view.type_bits && type.lanes == view.type_lanes;
  });
  if (type == std::end(dlpack_types)) {
    fail(TL_ERROR_TYPE, c10::str("libtorch has no dtype for DLPack's code ", int(view.type_code), " with ",
                                 int(view.type_bits), " bits and ", view.type_lanes, " lanes"));
  }
  const bool is_host = view.device_type == dlpack_cpu || view.device_type == dlpack_cuda_host;
  if (!is_host && view.device_type != dlpack_gpu()) {
    fail(TL_ERROR_NOT_IMPLEMENTED, c10::str("this libtorch cannot use DLPack's device type ", view.device_type));
  }
  if (view.dim < 0) {
    fail(TL_ERROR_VALUE, c10::str("a tensor cannot have ", view.dim, " dimensions"));
  }
  const c10::ScalarType dtype = to_dtype(type->dtype);
  const c10::IntArrayRef sizes = to_sizes(view.sizes, size_t(view.dim));
  const tl_device device = is_host ? tl_device{TL_DEVICE_CPU, -1} : tl_device{TL_DEVICE_CUDA, view.device_index};
  char *data = view.data == nullptr ? nullptr : static_cast<char *>(view.data) + view.byte_offset;
  return release(
      wrap_memory(std::move(owner), data, extent(dtype, sizes, view.strides), device, dtype, sizes, view.strides));
}

} // namespace
} // namespace tl

tl_error *tl_tensor_to_dlpack(const tl_tensor *tensor, tl_dlpack **out) noexcept {
  return tl::returning(out, [&] { return tl::to_dlpack<tl_dlpack>(*TL_BORROW(tensor)); });
}

tl_error *tl_tensor_to_dlpack_versioned(const tl_tensor *tensor, tl_dlpack_versioned **out) noexcept {
  return tl::returning(out, [&] {
    auto *managed = tl::to_dlpack<tl_dlpack_versioned>(*TL_BORROW(tensor));
    managed->major = managed->minor = 1;
    return managed;
  });
}

tl_error *tl_tensor_from_dlpack(tl_dlpack *managed, tl_tensor **out) noexcept {
  tl::Foreign owner(managed ? managed->deleter : nullptr, managed);
  return tl::returning(out, [&] { return tl::from_dlpack(std::move(owner), TL_DEREF(managed).view); });
}

tl_error *tl_tensor_from_dlpack_versioned(tl_dlpack_versioned *managed, tl_tensor **out) noexcept {
  tl::Foreign owner(managed ? managed->deleter : nullptr, managed);
  return tl::returning(out, [&] {
    if (TL_DEREF(managed).major != 1) {
      tl::fail(TL_ERROR_UNSUPPORTED, c10::str("the tensor is of DLPack ", managed->major, ", and this reads only 1"));
    }
    if (managed->flags & tl::dlpack_read_only) {
      tl::fail(TL_ERROR_VALUE, "the memory is read-only, and libtorch has no such tensors: pass a copy");
    }
    return tl::from_dlpack(std::move(owner), managed->view);
  });
}
