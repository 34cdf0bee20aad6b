#ifndef TENSORLINK_TORCH_DLPACK_H
#define TENSORLINK_TORCH_DLPACK_H

#include "tensor.h"

/// DLPack's `DLTensor`, with its device and dtype written out.
typedef struct tl_dlpack_view {
  /// The memory, on the device.
  void *data;
  /// A `DLDeviceType`.
  int32_t device_type;
  /// The device's number.
  int32_t device_index;
  /// The number of dimensions.
  int32_t dim;
  /// A `DLDataTypeCode`.
  uint8_t type_code;
  /// The bits of one lane.
  uint8_t type_bits;
  /// The lanes of one element.
  uint16_t type_lanes;
  /// The sizes.
  int64_t *sizes;
  /// The strides in elements; null means row-major.
  int64_t *strides;
  /// The bytes from `data` to the first element.
  uint64_t byte_offset;
} tl_dlpack_view;

/// DLPack's `DLManagedTensor`.
typedef struct tl_dlpack {
  /// The tensor.
  tl_dlpack_view view;
  /// The producer's own.
  void *manager;
  /// Frees it. It may be null.
  void (*deleter)(struct tl_dlpack *managed);
} tl_dlpack;

/// DLPack's `DLManagedTensorVersioned`.
typedef struct tl_dlpack_versioned {
  /// DLPack's major version, which is 1.
  uint32_t major;
  /// Its minor version.
  uint32_t minor;
  /// The producer's own.
  void *manager;
  /// Frees it. It may be null.
  void (*deleter)(struct tl_dlpack_versioned *managed);
  /// Bit 0 says that the memory is read-only.
  uint64_t flags;
  /// The tensor.
  tl_dlpack_view view;
} tl_dlpack_versioned;

/// Shares the tensor's memory. The caller, or whoever it gives the result to, calls its deleter once.
TL_API tl_error *tl_tensor_to_dlpack(const tl_tensor *tensor, tl_dlpack **out) TL_NOEXCEPT;

/// The same in the versioned form.
TL_API tl_error *tl_tensor_to_dlpack_versioned(const tl_tensor *tensor, tl_dlpack_versioned **out) TL_NOEXCEPT;

/// Takes over `managed`, with no copy. Its deleter is called exactly once, also if this fails.
/// The caller owns the tensor.
TL_API tl_error *tl_tensor_from_dlpack(tl_dlpack *managed, tl_tensor **out) TL_NOEXCEPT;

/// The same for the versioned form. Read-only memory is refused, since libtorch has no read-only tensors.
TL_API tl_error *tl_tensor_from_dlpack_versioned(tl_dlpack_versioned *managed, tl_tensor **out) TL_NOEXCEPT;

#endif
