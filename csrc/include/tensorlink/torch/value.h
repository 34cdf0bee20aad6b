#ifndef TENSORLINK_TORCH_VALUE_H
#define TENSORLINK_TORCH_VALUE_H

#include "generator.h"
#include "stream.h"

/// What a value is, and so which field of its payload counts: one of the `TL_VALUE_` constants.
typedef int32_t tl_value_tag;

#define TL_VALUE_NONE 0
#define TL_VALUE_DEFAULT 1
#define TL_VALUE_BOOL 2
#define TL_VALUE_INT 3
#define TL_VALUE_UINT 4
#define TL_VALUE_DOUBLE 5
#define TL_VALUE_COMPLEX 6
#define TL_VALUE_STRING 7
#define TL_VALUE_TENSOR 8
#define TL_VALUE_DEVICE 9
#define TL_VALUE_GENERATOR 10
#define TL_VALUE_STREAM 11
#define TL_VALUE_OBJECT 12
#define TL_VALUE_BOOL_LIST 13
#define TL_VALUE_INT_LIST 14
#define TL_VALUE_DOUBLE_LIST 15
#define TL_VALUE_TENSOR_LIST 16
#define TL_VALUE_LIST 17
#define TL_VALUE_TUPLE 18
#define TL_VALUE_DICT 19

/// Anything else that libtorch returns, such as a storage or an instance of a class. It can only be passed back.
typedef struct tl_object tl_object;

/// Elements that lie side by side.
typedef struct tl_span {
  /// The first one. It may be null if there are none.
  const void *data;
  /// How many there are.
  size_t length;
} tl_span;

/// The content of a value. `NONE` has none, and neither has `DEFAULT`, which stands for an omitted argument.
typedef union tl_payload {
  /// For `BOOL`.
  bool boolean;
  /// For `INT`, which also carries a dtype, a layout or a memory format.
  int64_t integer;
  /// For `UINT`: a `Scalar` beyond the signed range.
  uint64_t unsigned_integer;
  /// For `DOUBLE`.
  double real;
  /// For `COMPLEX`: the real and the imaginary part.
  double complex_parts[2];
  /// For `TENSOR`.
  tl_tensor *tensor;
  /// For `DEVICE`.
  tl_device device;
  /// For `GENERATOR`.
  tl_generator *generator;
  /// For `STREAM`.
  tl_stream stream;
  /// For `OBJECT`.
  tl_object *object;
  /// For `STRING`, bytes of UTF-8; a result also has a NUL after them. For the four typed lists, `bool`, `int64_t`,
  /// `double` or `tl_tensor *`, where null is None. For `LIST` and `TUPLE`, `tl_value`. For `DICT`, `tl_entry`.
  tl_span span;
} tl_payload;

/// An argument or a result. An argument borrows all that it points to. A result owns it, until `tl_value_free`.
/// Values nest at most 64 deep, and hold at most 2^26 elements in all.
typedef struct tl_value {
  /// What it is.
  tl_value_tag tag;
  /// Its content.
  tl_payload payload;
} tl_value;

/// One pair of a dict.
typedef struct tl_entry {
  /// Its key.
  tl_value key;
  /// Its value.
  tl_value value;
} tl_entry;

/// Frees all that a result owns, and makes it `NONE`. For a lone tensor, `tl_tensor_free` does as well.
TL_API void tl_value_free(tl_value *value) TL_NOEXCEPT;

/// The tensor's storage, for operators that take one. The caller owns the result.
TL_API tl_error *tl_tensor_storage(const tl_tensor *tensor, tl_value *out) TL_NOEXCEPT;

/// An argument or a result in a schema.
typedef struct tl_parameter {
  /// Its name; a result's may be empty.
  const char *name;
  /// Its type, such as `Tensor`, `SymInt[]`, `ScalarType?` or `Dict(str, Tensor)`.
  const char *type_name;
  /// The set of tensors that it may share memory with, such as `a`; or empty.
  const char *alias;
  /// Its default; `DEFAULT` if it has none.
  tl_value default_value;
  /// The 2 of `int[2]`, for which one number may stand; or 0.
  int32_t length;
  /// Whether Python takes it only by name.
  bool keyword_only;
  /// Whether the call writes to it.
  bool is_written;
} tl_parameter;

/// What an operator or a method takes and gives.
typedef struct tl_schema {
  /// Such as `aten::add`.
  const char *name;
  /// Such as `Tensor`; or empty.
  const char *overload;
  /// The whole schema as libtorch writes it.
  const char *text;
  /// Its arguments.
  const tl_parameter *arguments;
  /// How many there are.
  size_t argument_count;
  /// Its results.
  const tl_parameter *results;
  /// How many there are.
  size_t result_count;
} tl_schema;

/// Fails as a call would if these arguments do not fit a schema that this API gave. Nothing is called.
TL_API tl_error *tl_schema_check(const tl_schema *schema, const tl_value *arguments, size_t count) TL_NOEXCEPT;

/// Frees a schema that the caller owns.
TL_API void tl_schema_free(tl_schema *schema) TL_NOEXCEPT;

#endif
