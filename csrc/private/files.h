// The calls through which the Rust code for model files reaches libtorch. No header in this folder is part of the API.

#ifndef TENSORLINK_PRIVATE_FILES_H
#define TENSORLINK_PRIVATE_FILES_H

#include "../include/tensorlink/torch.h"

/// Where a dense tensor's elements are. The pointers are valid until the tensor is resized or freed.
typedef struct tl_private_layout {
  const int64_t *sizes;
  const int64_t *strides;
  size_t dim;
  /// The position of the first element in the storage, in elements.
  int64_t offset;
  tl_dtype dtype;
  tl_device device;
  /// The start of the storage, on the tensor's device.
  void *storage;
  /// The length of the storage in bytes.
  size_t storage_size;
  /// An address that exactly the tensors with this storage have.
  const void *storage_id;
} tl_private_layout;

/// Takes the bytes of a file in pieces. It keeps any error for later, because libtorch would throw from a destructor.
typedef struct tl_private_sink {
  void (*write)(void *context, const void *data, size_t length);
  void *context;
} tl_private_sink;

/// Fails if no call may reach libtorch.
TL_API tl_error *tl_private_enter(void) TL_NOEXCEPT;

/// Raises a warning of libtorch.
TL_API tl_error *tl_private_warn(const char *message) TL_NOEXCEPT;

/// Makes `value` a string or a container with `length` zeroed elements of `size` bytes, which `tl_value_free` frees.
TL_API tl_error *tl_private_value_allocate(tl_value *value, tl_value_tag tag, size_t length, size_t size) TL_NOEXCEPT;

/// Parses a device of any type that libtorch knows.
TL_API tl_error *tl_private_device_parse(const char *text, tl_device *out) TL_NOEXCEPT;

/// Describes a tensor. Fails with `TL_ERROR_VALUE` unless it is dense, and its memory holds its values.
TL_API tl_error *tl_private_tensor_layout(const tl_tensor *tensor, tl_private_layout *out) TL_NOEXCEPT;

#endif
