// The calls that pass a tensor between the shim and libtorch's stable ABI. Each `void *` is an `AtenTensorHandle`.

#ifndef TENSORLINK_PRIVATE_STABLE_H
#define TENSORLINK_PRIVATE_STABLE_H

#include "../include/tensorlink/torch/tensor.h"

/// Returns a handle for the same tensor, which the caller owns.
TL_API tl_error *tl_private_tensor_to_stable(const tl_tensor *tensor, void **out) TL_NOEXCEPT;

/// Returns a reference to the handle's tensor, which the caller owns.
TL_API tl_error *tl_private_tensor_from_stable(void *handle, tl_tensor **out) TL_NOEXCEPT;

#endif
