#ifndef TENSORLINK_TORCH_VALUE_H
#define TENSORLINK_TORCH_VALUE_H

#include "generator.h"
#include "stream.h"

/// The kind of a value, which selects the active field of its payload: one of the `TL_VALUE_` constants.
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
#define TL_VALUE_BYTES 20

/// An opaque value that has no tag of its own, such as a storage or a class instance, which can be passed back. In the
/// result of `tl_state_dict_load`, it is only a placeholder for a Python object.
typedef struct tl_object tl_object;

/// A contiguous array of elements.
typedef struct tl_span {
  /// The address of the first element. It may be null if `length` is 0.
  const void *data;
  /// The number of elements.
  size_t length;
} tl_span;

/// The content of a value. `NONE` and `DEFAULT`, which stands for an omitted argument, have no content.
typedef union tl_payload {
  /// The payload of `BOOL`.
  bool boolean;
  /// The payload of `INT`, which also carries a dtype, a layout or a memory format.
  int64_t integer;
  /// The payload of `UINT`, which is a `Scalar` too large for `int64_t`.
  uint64_t unsigned_integer;
  /// The payload of `DOUBLE`.
  double real;
  /// The payload of `COMPLEX`: the real part, then the imaginary part.
  double complex_parts[2];
  /// The payload of `TENSOR`.
  tl_tensor *tensor;
  /// The payload of `DEVICE`.
  tl_device device;
  /// The payload of `GENERATOR`.
  tl_generator *generator;
  /// The payload of `STREAM`.
  tl_stream stream;
  /// The payload of `OBJECT`.
  tl_object *object;
  /// The payload of strings and containers. `STRING` has UTF-8 bytes, followed by a NUL in a result. The four typed
  /// lists have `bool`, `int64_t`, `double` or `tl_tensor *` elements, where a null tensor is None. `LIST` and `TUPLE`
  /// have `tl_value` elements, `DICT` has `tl_entry` elements, and `BYTES`, which only files hold, has bytes.
  tl_span span;
} tl_payload;

/// An argument or a result. An argument borrows everything that it points to. A result owns what it points to, until
/// `tl_value_free`. Values nest at most 64 deep, and hold at most 2^26 elements in total.
typedef struct tl_value {
  /// The kind of value, which selects the field of `payload`.
  tl_value_tag tag;
  /// The value's content.
  tl_payload payload;
} tl_value;

/// One key-value pair of a dict.
typedef struct tl_entry {
  /// The entry's key.
  tl_value key;
  /// The entry's value.
  tl_value value;
} tl_entry;

/// Frees everything that a result owns, and sets it to `NONE`. For a `TENSOR`, `tl_tensor_free` can be used instead.
TL_API void tl_value_free(tl_value *value) TL_NOEXCEPT;

/// Returns another reference to an object, as a value that the caller owns.
TL_API tl_error *tl_object_retain(const tl_object *object, tl_value *out) TL_NOEXCEPT;

/// Returns the name of an object's class, such as `argparse.Namespace`. The caller owns the string.
TL_API tl_error *tl_object_class(const tl_object *object, tl_string **out) TL_NOEXCEPT;

/// Returns the tensor's storage, to pass to operators that take one. The caller owns the result.
TL_API tl_error *tl_tensor_storage(const tl_tensor *tensor, tl_value *out) TL_NOEXCEPT;

/// An argument or a result in a schema.
typedef struct tl_parameter {
  /// The parameter's name, which may be empty for a result.
  const char *name;
  /// The parameter's type, such as `Tensor`, `SymInt[]`, `ScalarType?` or `Dict(str, Tensor)`.
  const char *type_name;
  /// The alias set, such as the `a` of `Tensor(a)`, or empty. Tensors in the same set may share memory.
  const char *alias;
  /// The parameter's default value, or `DEFAULT` if it has none.
  tl_value default_value;
  /// The fixed length of a list, such as the 2 of `int[2]`, or 0. A single number may be passed for such a list.
  int32_t length;
  /// Whether the parameter is keyword-only in Python.
  bool keyword_only;
  /// Whether the call writes to the parameter.
  bool is_written;
} tl_parameter;

/// The signature of an operator or a method.
typedef struct tl_schema {
  /// The name of the operator or method, such as `aten::add`.
  const char *name;
  /// The name of the overload, such as `Tensor`, or empty.
  const char *overload;
  /// The whole schema as libtorch prints it.
  const char *text;
  /// The array of arguments.
  const tl_parameter *arguments;
  /// The number of arguments.
  size_t argument_count;
  /// The array of results.
  const tl_parameter *results;
  /// The number of results.
  size_t result_count;
} tl_schema;

/// Checks arguments against a schema that this API returned, and fails as a call would. Nothing is called.
TL_API tl_error *tl_schema_check(const tl_schema *schema, const tl_value *arguments, size_t count) TL_NOEXCEPT;

/// Frees a schema that the caller owns.
TL_API void tl_schema_free(tl_schema *schema) TL_NOEXCEPT;

#endif
