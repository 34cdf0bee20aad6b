#ifndef TENSORLINK_TORCH_DESCRIBE_H
#define TENSORLINK_TORCH_DESCRIBE_H

#include "tensor.h"

/// How a tensor stores its elements: one of the `TL_LAYOUT_` constants, which are libtorch's own numbers.
typedef int32_t tl_layout;

#define TL_LAYOUT_STRIDED 0
#define TL_LAYOUT_SPARSE_COO 1
#define TL_LAYOUT_SPARSE_CSR 2
#define TL_LAYOUT_MKLDNN 3
#define TL_LAYOUT_SPARSE_CSC 4
#define TL_LAYOUT_SPARSE_BSR 5
#define TL_LAYOUT_SPARSE_BSC 6
#define TL_LAYOUT_JAGGED 7

/// The order of the dimensions in memory: one of the `TL_MEMORY_FORMAT_` constants, which are libtorch's own numbers.
typedef int32_t tl_memory_format;

#define TL_MEMORY_FORMAT_CONTIGUOUS 0
#define TL_MEMORY_FORMAT_PRESERVE 1
#define TL_MEMORY_FORMAT_CHANNELS_LAST 2
#define TL_MEMORY_FORMAT_CHANNELS_LAST_3D 3

/// Increments the tensor's refcount, and returns the same pointer as a new reference that the caller owns.
TL_API tl_error *tl_tensor_retain(const tl_tensor *tensor, tl_tensor **out) TL_NOEXCEPT;

/// Returns libtorch's undefined tensor, which is what an empty `at::Tensor` holds. It may be passed wherever a tensor
/// may, and freeing it does nothing. No other call returns it: they give null or `NONE` in its place.
TL_API tl_error *tl_tensor_undefined(tl_tensor **out) TL_NOEXCEPT;

/// Returns the tensor's number of dimensions.
TL_API tl_error *tl_tensor_dim(const tl_tensor *tensor, size_t *out) TL_NOEXCEPT;

/// Returns the tensor's `dim` strides, in elements. The tensor owns the array, until the tensor is resized or freed.
TL_API tl_error *tl_tensor_strides(const tl_tensor *tensor, const int64_t **strides, size_t *dim) TL_NOEXCEPT;

/// Returns the offset of the tensor's first element in its storage, in elements.
TL_API tl_error *tl_tensor_storage_offset(const tl_tensor *tensor, int64_t *out) TL_NOEXCEPT;

/// Returns the tensor's layout.
TL_API tl_error *tl_tensor_layout(const tl_tensor *tensor, tl_layout *out) TL_NOEXCEPT;

/// Returns the memory format that best matches the tensor's strides.
TL_API tl_error *tl_tensor_memory_format(const tl_tensor *tensor, tl_memory_format *out) TL_NOEXCEPT;

/// Returns whether the tensor is contiguous in the given memory format.
TL_API tl_error *tl_tensor_is_contiguous(const tl_tensor *tensor, tl_memory_format format, bool *out) TL_NOEXCEPT;

/// Returns the address of the first element on the tensor's device, which may be null for an empty tensor. Fails with
/// `TL_ERROR_VALUE` if no memory holds the values, as for a meta tensor or a lazily conjugated or negated view.
TL_API tl_error *tl_tensor_data(const tl_tensor *tensor, void **out) TL_NOEXCEPT;

/// Returns the tensor's elements, type and sizes, as libtorch prints them. The caller owns the string.
TL_API tl_error *tl_tensor_to_string(const tl_tensor *tensor, tl_string **out) TL_NOEXCEPT;

/// Works like `tl_tensor_to_string`, with lines of at most `width` characters in place of 80.
TL_API tl_error *tl_tensor_format(const tl_tensor *tensor, int32_t width, tl_string **out) TL_NOEXCEPT;

#endif
