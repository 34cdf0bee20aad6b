#ifndef TENSORLINK_TORCH_BASE_H
#define TENSORLINK_TORCH_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TL_API extern "C"
#define TL_NOEXCEPT noexcept
#else
#define TL_API
#define TL_NOEXCEPT
#endif

/// The kind of an error: one of the `TL_ERROR_` constants. Later releases may add more.
typedef int32_t tl_error_code;

#define TL_ERROR_NONE 0
#define TL_ERROR_OTHER 1
#define TL_ERROR_VALUE 2
#define TL_ERROR_INDEX 3
#define TL_ERROR_TYPE 4
#define TL_ERROR_NOT_IMPLEMENTED 5
#define TL_ERROR_OUT_OF_MEMORY 6
#define TL_ERROR_UNSUPPORTED 7
#define TL_ERROR_BACKEND_NOT_INSTALLED 8
#define TL_ERROR_BACKEND_NOT_REGISTERED 9
#define TL_ERROR_BACKEND_NOT_USABLE 10
#define TL_ERROR_NOT_FOUND 11
#define TL_ERROR_FILE 12
#define TL_ERROR_NOT_LOADED 13

/// The error of a failed call. Free it with `tl_error_free`.
typedef struct tl_error tl_error;

/// Returns the error's kind, or `TL_ERROR_NONE` if `error` is null.
TL_API tl_error_code tl_error_kind(const tl_error *error) TL_NOEXCEPT;

/// Returns the error's message, which the error owns. Returns an empty string if `error` is null.
TL_API const char *tl_error_message(const tl_error *error) TL_NOEXCEPT;

/// Returns the C++ or TorchScript backtrace, which the error owns. Returns an empty string if there is none.
TL_API const char *tl_error_backtrace(const tl_error *error) TL_NOEXCEPT;

/// Frees an error.
TL_API void tl_error_free(tl_error *error) TL_NOEXCEPT;

/// Text that a call returned. Free it with `tl_string_free`.
typedef struct tl_string tl_string;

/// Returns the string's NUL-terminated text, which the string owns. Returns empty text if `string` is null.
TL_API const char *tl_string_data(const tl_string *string) TL_NOEXCEPT;

/// Returns the string's length in bytes, without the NUL, or 0 if `string` is null.
TL_API size_t tl_string_length(const tl_string *string) TL_NOEXCEPT;

/// Frees a string.
TL_API void tl_string_free(tl_string *string) TL_NOEXCEPT;

#endif
