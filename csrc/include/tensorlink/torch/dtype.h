#ifndef TENSORLINK_TORCH_DTYPE_H
#define TENSORLINK_TORCH_DTYPE_H

#include "tensor.h"

// The dtypes that tensor.h does not define. Using one that the installed libtorch lacks is `TL_ERROR_UNSUPPORTED`.
#define TL_DTYPE_QINT8 12
#define TL_DTYPE_QUINT8 13
#define TL_DTYPE_QINT32 14
#define TL_DTYPE_QUINT4X2 16
#define TL_DTYPE_QUINT2X4 17
#define TL_DTYPE_BITS1X8 18
#define TL_DTYPE_BITS2X4 19
#define TL_DTYPE_BITS4X2 20
#define TL_DTYPE_BITS8 21
#define TL_DTYPE_BITS16 22
#define TL_DTYPE_FLOAT8_E5M2 23
#define TL_DTYPE_FLOAT8_E4M3FN 24
#define TL_DTYPE_FLOAT8_E5M2FNUZ 25
#define TL_DTYPE_FLOAT8_E4M3FNUZ 26
#define TL_DTYPE_UINT16 27
#define TL_DTYPE_UINT32 28
#define TL_DTYPE_UINT64 29
#define TL_DTYPE_FLOAT8_E8M0FNU 44
#define TL_DTYPE_FLOAT4_E2M1FN_X2 45

/// Returns the number of dtypes in the installed libtorch. Every lower number is a dtype, even if it has no constant.
TL_API int32_t tl_dtype_count(void) TL_NOEXCEPT;

/// Returns the dtype's Python name, such as `float32`. The caller owns the string.
TL_API tl_error *tl_dtype_name(tl_dtype dtype, tl_string **out) TL_NOEXCEPT;

/// Parses a dtype's Python name, with or without the `torch.` prefix. Fails with `TL_ERROR_TYPE` for an unknown name.
TL_API tl_error *tl_dtype_parse(const char *name, tl_dtype *out) TL_NOEXCEPT;

/// Returns the size in bytes of one element of the dtype.
TL_API tl_error *tl_dtype_size(tl_dtype dtype, size_t *out) TL_NOEXCEPT;

#endif
