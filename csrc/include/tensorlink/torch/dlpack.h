#ifndef TENSORLINK_TORCH_DLPACK_H
#define TENSORLINK_TORCH_DLPACK_H

#include "tensor.h"

/// DLPack's `DLTensor`, with its nested device and dtype structs flattened into fields.
typedef struct tl_dlpack_view {
  /// The address of the memory, on the device.
  void *data;
  /// A `DLDeviceType`.
  int32_t device_type;
  /// The device's index.
  int32_t device_index;
  /// The number of dimensions.
  int32_t dim;
  /// A `DLDataTypeCode`.
  uint8_t type_code;
  /// The number of bits in one lane.
  uint8_t type_bits;
  /// The number of lanes in one element.
  uint16_t type_lanes;
  /// The size of each dimension.
  int64_t *sizes;
  /// The strides in elements; null means row-major.
  int64_t *strides;
  /// The offset in bytes from `data` to the first element.
  uint64_t byte_offset;
} tl_dlpack_view;

/// DLPack's `DLManagedTensor`.
typedef struct tl_dlpack {
  /// The tensor.
  tl_dlpack_view view;
  /// The producer's private context, which DLPack calls `manager_ctx`.
  void *manager;
  /// The function that frees this managed tensor. It may be null.
  void (*deleter)(struct tl_dlpack *managed);
} tl_dlpack;

/// DLPack's `DLManagedTensorVersioned`.
typedef struct tl_dlpack_versioned {
  /// DLPack's major version, which is 1.
  uint32_t major;
  /// DLPack's minor version.
  uint32_t minor;
  /// The producer's private context, which DLPack calls `manager_ctx`.
  void *manager;
  /// The function that frees this managed tensor. It may be null.
  void (*deleter)(struct tl_dlpack_versioned *managed);
  /// DLPack's flags. Bit 0 means that the memory is read-only.
  uint64_t flags;
  /// The tensor.
  tl_dlpack_view view;
} tl_dlpack_versioned;

/// Exports a tensor to DLPack without a copy. The caller, or the consumer it hands the result to, calls the deleter
/// once. Fails with `TL_ERROR_NOT_IMPLEMENTED` unless the tensor is dense and on the CPU or CUDA.
TL_API tl_error *tl_tensor_to_dlpack(const tl_tensor *tensor, tl_dlpack **out) TL_NOEXCEPT;

/// Exports a tensor as `tl_tensor_to_dlpack` does, but in DLPack's versioned form. The caller calls the deleter once.
TL_API tl_error *tl_tensor_to_dlpack_versioned(const tl_tensor *tensor, tl_dlpack_versioned **out) TL_NOEXCEPT;

/// Imports a DLPack tensor without a copy, and takes ownership of `managed`: its deleter is called exactly once, even
/// if this call fails. The caller owns the tensor. Fails with `TL_ERROR_TYPE` for a dtype that libtorch does not know.
TL_API tl_error *tl_tensor_from_dlpack(tl_dlpack *managed, tl_tensor **out) TL_NOEXCEPT;

/// Imports a versioned DLPack tensor, with the ownership rules of `tl_tensor_from_dlpack`. Fails with `TL_ERROR_VALUE`
/// for read-only memory, which libtorch cannot represent, and with `TL_ERROR_UNSUPPORTED` unless `major` is 1.
TL_API tl_error *tl_tensor_from_dlpack_versioned(tl_dlpack_versioned *managed, tl_tensor **out) TL_NOEXCEPT;

#endif
