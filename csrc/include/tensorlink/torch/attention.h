#ifndef TENSORLINK_TORCH_ATTENTION_H
#define TENSORLINK_TORCH_ATTENTION_H

#include "base.h"

/// A set of kernels for `aten::scaled_dot_product_attention`: any of the `TL_ATTENTION_` constants, joined with `|`.
typedef int32_t tl_attention;

#define TL_ATTENTION_MATH 1
#define TL_ATTENTION_FLASH 2
#define TL_ATTENTION_EFFICIENT 4
#define TL_ATTENTION_CUDNN 8

/// Returns the kernels that attention may use.
TL_API tl_error *tl_attention_kernels(tl_attention *out) TL_NOEXCEPT;

/// Sets the kernels that attention may use, for the whole process. A call that none of them can serve is an error. Set
/// them while no other thread calls libtorch. Fails, and changes nothing, with `TL_ERROR_VALUE` for an empty set, and
/// with `TL_ERROR_UNSUPPORTED` for a kernel that this release lacks.
TL_API tl_error *tl_set_attention_kernels(tl_attention kernels) TL_NOEXCEPT;

#endif
