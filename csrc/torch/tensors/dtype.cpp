#include "tensors.hpp"

#include <algorithm>

namespace tl {
namespace {

using Type = c10::ScalarType;

static_assert(TL_DTYPE_QINT8 == int(Type::QInt8) && TL_DTYPE_QUINT8 == int(Type::QUInt8));
static_assert(TL_DTYPE_QINT32 == int(Type::QInt32));
static_assert(TL_DTYPE_QUINT4X2 == int(Type::QUInt4x2) && TL_DTYPE_QUINT2X4 == int(Type::QUInt2x4));
#if TL_TORCH_AT_LEAST(2, 1)
static_assert(TL_DTYPE_BITS1X8 == int(Type::Bits1x8) && TL_DTYPE_BITS2X4 == int(Type::Bits2x4));
static_assert(TL_DTYPE_BITS4X2 == int(Type::Bits4x2) && TL_DTYPE_BITS8 == int(Type::Bits8));
static_assert(TL_DTYPE_BITS16 == int(Type::Bits16));
static_assert(TL_DTYPE_FLOAT8_E5M2 == int(Type::Float8_e5m2) && TL_DTYPE_FLOAT8_E4M3FN == int(Type::Float8_e4m3fn));
#endif
#if TL_TORCH_AT_LEAST(2, 2)
static_assert(TL_DTYPE_FLOAT8_E5M2FNUZ == int(Type::Float8_e5m2fnuz));
static_assert(TL_DTYPE_FLOAT8_E4M3FNUZ == int(Type::Float8_e4m3fnuz));
#endif
#if TL_TORCH_AT_LEAST(2, 3)
static_assert(TL_DTYPE_UINT16 == int(Type::UInt16) && TL_DTYPE_UINT32 == int(Type::UInt32));
static_assert(TL_DTYPE_UINT64 == int(Type::UInt64));
#endif
#if TL_TORCH_AT_LEAST(2, 7)
static_assert(TL_DTYPE_FLOAT8_E8M0FNU == int(Type::Float8_e8m0fnu));
#endif
#if TL_TORCH_AT_LEAST(2, 8)
static_assert(TL_DTYPE_FLOAT4_E2M1FN_X2 == int(Type::Float4_e2m1fn_x2));
#endif

// libtorch calls the first dtypes by C's type names. Its later names equal Python's, apart from letter case.
constexpr const char *first_dtype_names[] = {"uint8",   "int8",    "int16",     "int32",     "int64",     "float16",
                                             "float32", "float64", "complex32", "complex64", "complex128"};

} // namespace

std::string dtype_name(c10::ScalarType dtype) {
  std::string name = size_t(dtype) < std::size(first_dtype_names) ? first_dtype_names[size_t(dtype)] : toString(dtype);
  std::transform(name.begin(), name.end(), name.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
  return name;
}

std::optional<c10::ScalarType> dtype_named(std::string_view name) {
  for (tl_dtype dtype = 0; is_dtype(dtype); ++dtype) {
    if (dtype_name(Type(dtype)) == name) {
      return Type(dtype);
    }
  }
  return std::nullopt;
}

} // namespace tl

int32_t tl_dtype_count() noexcept { return int32_t(c10::ScalarType::Undefined); }

tl_error *tl_dtype_name(tl_dtype dtype, tl_string **out) noexcept {
  return tl::returning(out, [&] { return tl::new_string(tl::dtype_name(tl::to_dtype(dtype))); });
}

tl_error *tl_dtype_parse(const char *name, tl_dtype *out) noexcept {
  return tl::returning(out, [&] {
    const std::string text = TL_TEXT(name);
    const auto dtype = tl::dtype_named(text.rfind("torch.", 0) == 0 ? text.substr(6) : text);
    if (!dtype) {
      tl::fail(TL_ERROR_TYPE, "this libtorch has no dtype \"" + text + "\": use a name such as float32");
    }
    return tl_dtype(*dtype);
  });
}

tl_error *tl_dtype_size(tl_dtype dtype, size_t *out) noexcept {
  return tl::reading(out, [&] { return c10::elementSize(tl::to_dtype(dtype)); });
}
