// The calls that make and save the tensors of a checkpoint.

#ifndef TENSORLINK_PRIVATE_CHECKPOINT_H
#define TENSORLINK_PRIVATE_CHECKPOINT_H

#include "files.h"

/// A tensor to make on the CPU.
typedef struct tl_private_view {
  /// A tensor whose storage the new one shares. Null asks for a new storage, whose bytes are not set.
  const tl_tensor *sharing;
  /// The length in bytes of a new storage.
  size_t storage_size;
  const int64_t *sizes;
  const int64_t *strides;
  size_t dim;
  int64_t offset;
  tl_dtype dtype;
  bool is_conjugate;
  bool is_negative;
} tl_private_view;

/// One file of an archive.
typedef struct tl_private_record {
  const char *name;
  const void *data;
  size_t length;
} tl_private_record;

/// Creates a tensor that the caller owns, and gives the start of its storage. Fails if an element would lie outside
/// that.
TL_API tl_error *tl_private_tensor_view(const tl_private_view *view, void **storage, tl_tensor **out) TL_NOEXCEPT;

/// Returns the tensor itself, or a copy, on the CPU and with memory that holds its values. The caller owns the result.
/// Fails with `TL_ERROR_TYPE` unless the tensor is dense and has data.
TL_API tl_error *tl_private_tensor_for_saving(const tl_tensor *tensor, tl_tensor **out) TL_NOEXCEPT;

/// Creates an object that only has a class name. It is freed as part of a value.
TL_API tl_error *tl_private_placeholder(const char *name, size_t length, tl_object **out) TL_NOEXCEPT;

/// Creates a string with a copy of some bytes. The caller owns it.
TL_API tl_error *tl_private_string_new(const char *data, size_t length, tl_string **out) TL_NOEXCEPT;

/// Writes records as a zip file, with the alignment and the further members that `torch.load` expects.
TL_API tl_error *tl_private_archive_write(const tl_private_record *records, size_t count,
                                          tl_private_sink sink) TL_NOEXCEPT;

#endif
