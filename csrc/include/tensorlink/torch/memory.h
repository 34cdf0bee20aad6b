#ifndef TENSORLINK_TORCH_MEMORY_H
#define TENSORLINK_TORCH_MEMORY_H

#include "tensor.h"

/// Copies the tensor's elements, from any device, to `data` in row-major order. Unlike `tl_tensor_copy_data`, fails
/// with `TL_ERROR_TYPE` unless the tensor has `dtype`, and with `TL_ERROR_VALUE` unless it has exactly `length` bytes.
TL_API tl_error *tl_tensor_read(const tl_tensor *tensor, tl_dtype dtype, void *data, size_t length) TL_NOEXCEPT;

/// Overwrites the tensor's elements, on any device, from `data` in row-major order. No gradient is recorded. Fails with
/// `TL_ERROR_TYPE` unless the tensor has `dtype`, and with `TL_ERROR_VALUE` unless it has exactly `length` bytes.
TL_API tl_error *tl_tensor_write(tl_tensor *tensor, tl_dtype dtype, const void *data, size_t length) TL_NOEXCEPT;

/// Returns a copy converted to `dtype`, or the same tensor if it already has that dtype. The caller owns the result.
TL_API tl_error *tl_tensor_to_dtype(const tl_tensor *tensor, tl_dtype dtype, tl_tensor **out) TL_NOEXCEPT;

/// Makes the tensor's storage refuse to grow from now on, so that its address stays valid while the storage lives.
/// Python's `numpy()` does the same. Fails with `TL_ERROR_VALUE` for a tensor without a storage, such as a sparse one.
TL_API tl_error *tl_tensor_lock_storage(tl_tensor *tensor) TL_NOEXCEPT;

/// Memory that libtorch did not allocate.
typedef struct tl_memory {
  /// The address of the memory, which must be aligned for the dtype.
  void *data;
  /// The length of the memory in bytes.
  size_t length;
  /// The device that the memory is on.
  tl_device device;
  /// Called with `context`, on any thread, when the memory is no longer used. It may be null.
  void (*deleter)(void *context);
  /// The pointer that is passed to `deleter`.
  void *context;
} tl_memory;

/// Creates a tensor over `memory`, without a copy. `strides` are in elements; null means row-major. The deleter is
/// called exactly once, even if this call fails. The caller owns the tensor. Fails with `TL_ERROR_VALUE` if the memory
/// is misaligned, or if an element would lie outside it.
TL_API tl_error *tl_tensor_from_memory(tl_memory memory, tl_dtype dtype, const int64_t *sizes, const int64_t *strides,
                                       size_t dim, tl_tensor **out) TL_NOEXCEPT;

#endif
