#ifndef TENSORLINK_TORCH_MEMORY_H
#define TENSORLINK_TORCH_MEMORY_H

#include "tensor.h"

/// Copies the elements, from any device and in row-major order, to `data`. Unlike `tl_tensor_copy_data`, it
/// fails unless the tensor has just that dtype and `length` bytes.
TL_API tl_error *tl_tensor_read(const tl_tensor *tensor, tl_dtype dtype, void *data, size_t length) TL_NOEXCEPT;

/// Overwrites the elements, on any device, from `data` in row-major order, with the same checks.
/// No gradient is recorded.
TL_API tl_error *tl_tensor_write(tl_tensor *tensor, tl_dtype dtype, const void *data, size_t length) TL_NOEXCEPT;

/// The tensor as `dtype`: a copy, or the same one if it has that dtype already. The caller owns the result.
TL_API tl_error *tl_tensor_to_dtype(const tl_tensor *tensor, tl_dtype dtype, tl_tensor **out) TL_NOEXCEPT;

/// Memory that libtorch did not allocate.
typedef struct tl_memory {
  /// Its start, aligned for the dtype.
  void *data;
  /// Its length in bytes.
  size_t length;
  /// The device that it is on.
  tl_device device;
  /// Gets `context`, on any thread, when the memory is no longer used. It may be null.
  void (*deleter)(void *context);
  /// For the deleter.
  void *context;
} tl_memory;

/// Makes a tensor over `memory`, with no copy. `strides` are in elements; null means row-major. Every element must
/// lie within the memory. The deleter is called exactly once, also if this fails. The caller owns the tensor.
TL_API tl_error *tl_tensor_from_memory(tl_memory memory, tl_dtype dtype, const int64_t *sizes, const int64_t *strides,
                                       size_t dim, tl_tensor **out) TL_NOEXCEPT;

#endif
