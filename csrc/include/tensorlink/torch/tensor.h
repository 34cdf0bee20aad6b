#ifndef TENSORLINK_TORCH_TENSOR_H
#define TENSORLINK_TORCH_TENSOR_H

#include "device.h"

/// The type of a tensor's elements: one of the `TL_DTYPE_` constants, which are libtorch's own numbers.
typedef int32_t tl_dtype;

#define TL_DTYPE_UINT8 0
#define TL_DTYPE_INT8 1
#define TL_DTYPE_INT16 2
#define TL_DTYPE_INT32 3
#define TL_DTYPE_INT64 4
#define TL_DTYPE_FLOAT16 5
#define TL_DTYPE_FLOAT32 6
#define TL_DTYPE_FLOAT64 7
#define TL_DTYPE_COMPLEX32 8
#define TL_DTYPE_COMPLEX64 9
#define TL_DTYPE_COMPLEX128 10
#define TL_DTYPE_BOOL 11
#define TL_DTYPE_BFLOAT16 15

/// One reference to a tensor; the pointer is libtorch's `TensorImpl *`. Free it with `tl_tensor_free`.
typedef struct tl_tensor tl_tensor;

/// Creates a CPU tensor with `dim` sizes from a copy of `data`, which is in row-major order. The caller owns the
/// tensor. Fails with `TL_ERROR_VALUE` unless `length` is exactly the tensor's size in bytes.
TL_API tl_error *tl_tensor_from_data(const void *data, size_t length, tl_dtype dtype, const int64_t *sizes, size_t dim,
                                     tl_tensor **out) TL_NOEXCEPT;

/// Copies the tensor's elements, from any device, to `data` in row-major order. Fails with `TL_ERROR_VALUE` if they
/// take more than `capacity` bytes.
TL_API tl_error *tl_tensor_copy_data(const tl_tensor *tensor, void *data, size_t capacity) TL_NOEXCEPT;

/// Returns a copy of the tensor on `device`, or the same tensor if it is already there. The caller owns the result.
TL_API tl_error *tl_tensor_to_device(const tl_tensor *tensor, tl_device device, tl_tensor **out) TL_NOEXCEPT;

/// Returns `left + right`, with broadcasting. The caller owns the result.
TL_API tl_error *tl_tensor_add(const tl_tensor *left, const tl_tensor *right, tl_tensor **out) TL_NOEXCEPT;

/// Returns the tensor's `dim` sizes. The tensor owns the array, which lasts until the tensor is resized or freed.
TL_API tl_error *tl_tensor_sizes(const tl_tensor *tensor, const int64_t **sizes, size_t *dim) TL_NOEXCEPT;

/// Returns the tensor's number of elements.
TL_API tl_error *tl_tensor_numel(const tl_tensor *tensor, int64_t *out) TL_NOEXCEPT;

/// Returns the type of the tensor's elements.
TL_API tl_error *tl_tensor_dtype(const tl_tensor *tensor, tl_dtype *out) TL_NOEXCEPT;

/// Returns the device that the tensor is on.
TL_API tl_error *tl_tensor_device(const tl_tensor *tensor, tl_device *out) TL_NOEXCEPT;

/// Releases this reference to the tensor.
TL_API void tl_tensor_free(tl_tensor *tensor) TL_NOEXCEPT;

#endif
