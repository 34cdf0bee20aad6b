// Converts tagged values to IValues, guided by the type that a schema asks for.

#include "../base/stream.hpp"
#include "values.hpp"

namespace tl {
namespace {

using Kind = c10::TypeKind;

constexpr const char *tag_names[] = {
    "None",
    "an omitted value",
    "a bool",
    "an int",
    "an unsigned int",
    "a float",
    "a complex number",
    "a string",
    "a tensor",
    "a device",
    "a generator",
    "a stream",
    "an object",
    "a list of bools",
    "a list of ints",
    "a list of floats",
    "a list of tensors",
    "a list",
    "a tuple",
    "a dict",
    "bytes",
};
static_assert(std::size(tag_names) == TL_VALUE_BYTES + 1);

[[noreturn]] void fail_type(const tl_value &value, const c10::Type &type) {
  fail(TL_ERROR_TYPE, "expected " + type.str() + ", but got " + tag_name(value));
}

c10::IValue unsigned_scalar(uint64_t number) {
  if (number <= uint64_t(INT64_MAX)) {
    return int64_t(number);
  }
#if TL_TORCH_AT_LEAST(2, 9)
  return c10::Scalar(number);
#else
  fail_too_old("a number beyond the signed range", "2.9");
#endif
}

// Returns the value as a Scalar, or None if it is not a number.
c10::IValue number(const tl_value &value) {
  const tl_payload &payload = value.payload;
  switch (value.tag) {
  case TL_VALUE_BOOL:
    return payload.boolean;
  case TL_VALUE_INT:
    return payload.integer;
  case TL_VALUE_UINT:
    return unsigned_scalar(payload.unsigned_integer);
  case TL_VALUE_DOUBLE:
    return payload.real;
  case TL_VALUE_COMPLEX:
    return c10::complex<double>(payload.complex_parts[0], payload.complex_parts[1]);
  default:
    return {};
  }
}

// As in Python, a number may be passed for a tensor, and still counts as a scalar in type promotion.
at::Tensor wrapped_number(const tl_value &value) {
  const c10::ScalarType dtype = value.tag == TL_VALUE_BOOL     ? c10::kBool
                                : value.tag == TL_VALUE_INT    ? c10::kLong
                                : value.tag == TL_VALUE_UINT   ? to_dtype(TL_DTYPE_UINT64)
                                : value.tag == TL_VALUE_DOUBLE ? c10::kDouble
                                                               : c10::kComplexDouble;
  at::Tensor tensor = copy_in(&value.payload, c10::elementSize(dtype), dtype, {});
  tensor.unsafeGetTensorImpl()->set_wrapped_number(true);
  return tensor;
}

// Returns the element type that a container stores for `type`. At run time, SymInts and enums are plain ints.
c10::TypePtr stored_type(const c10::TypePtr &type) {
  switch (type->kind()) {
  case Kind::SymIntType:
  case Kind::ScalarTypeType:
  case Kind::LayoutType:
  case Kind::MemoryFormatType:
    return c10::IntType::get();
  case Kind::VarType:
    return c10::AnyType::get();
  default:
    return type->hasFreeVariables() ? c10::AnyType::get() : type;
  }
}

// Returns the type to convert a value to when the schema allows any type.
c10::TypePtr own_type(const tl_value &value) {
  switch (value.tag) {
  case TL_VALUE_NONE:
    return c10::NoneType::get();
  case TL_VALUE_STRING:
    return c10::StringType::get();
  case TL_VALUE_TENSOR:
    return c10::TensorType::get();
  case TL_VALUE_DEVICE:
    return c10::DeviceObjType::get();
  case TL_VALUE_GENERATOR:
    return c10::GeneratorType::get();
  case TL_VALUE_STREAM:
    return c10::StreamObjType::get();
  case TL_VALUE_BOOL_LIST:
    return c10::ListType::ofBools();
  case TL_VALUE_INT_LIST:
    return c10::ListType::ofInts();
  case TL_VALUE_DOUBLE_LIST:
    return c10::ListType::ofFloats();
  case TL_VALUE_TENSOR_LIST:
    return c10::ListType::ofTensors();
  case TL_VALUE_LIST:
    return c10::ListType::create(c10::AnyType::get());
  case TL_VALUE_TUPLE:
    return c10::AnyTupleType::get();
  case TL_VALUE_DICT:
    return c10::DictType::create(c10::AnyType::get(), c10::AnyType::get());
  default:
    return c10::NumberType::get();
  }
}

class Converter {
public:
  c10::IValue convert(const tl_value &value, const c10::TypePtr &type, size_t depth) {
    if (value.tag == TL_VALUE_OBJECT) {
      const c10::IValue &held = deref(value.payload.object, "object").value;
      if (const std::string &name = value.payload.object->placeholder; !name.empty()) {
        fail(TL_ERROR_TYPE, "expected " + type->str() + ", but got a placeholder for a Python " + name);
      }
      if (!type->hasFreeVariables() && !held.type()->isSubtypeOf(*type)) {
        fail(TL_ERROR_TYPE, "expected " + type->str() + ", but got " + held.type()->str());
      }
      return held;
    }
    switch (type->kind()) {
    case Kind::OptionalType:
      return value.tag == TL_VALUE_NONE ? c10::IValue() : convert(value, type->containedType(0), depth);
    case Kind::UnionType:
      return alternative(value, type, depth);
    case Kind::AnyType:
    case Kind::VarType:
      return convert(value, own_type(value), depth);
    case Kind::ListType:
      return list(value, type, depth);
    case Kind::TupleType:
    case Kind::AnyTupleType:
      return tuple(value, type, depth);
    case Kind::DictType:
      return dict(value, type, depth);
    default:
      if (std::optional<c10::IValue> converted = leaf(value, *type)) {
        return std::move(*converted);
      }
      fail_type(value, *type);
    }
  }

private:
  static std::optional<c10::IValue> leaf(const tl_value &value, const c10::Type &type) {
    const tl_payload &payload = value.payload;
    const auto when = [&](tl_value_tag tag, auto make) -> std::optional<c10::IValue> {
      return value.tag == tag ? std::optional(c10::IValue(make())) : std::nullopt;
    };
    const bool is_number = value.tag >= TL_VALUE_BOOL && value.tag <= TL_VALUE_COMPLEX;
    switch (type.kind()) {
    case Kind::TensorType:
      return is_number ? std::optional(c10::IValue(wrapped_number(value)))
                       : when(TL_VALUE_TENSOR, [&] { return *Borrowed(payload.tensor, "tensor"); });
    case Kind::NumberType:
      return is_number ? std::optional(number(value)) : std::nullopt;
    case Kind::IntType:
    case Kind::SymIntType:
    case Kind::QSchemeType:
      return when(TL_VALUE_INT, [&] { return payload.integer; });
    case Kind::FloatType:
    case Kind::SymFloatType:
      return value.tag == TL_VALUE_INT ? std::optional(c10::IValue(double(payload.integer)))
                                       : when(TL_VALUE_DOUBLE, [&] { return payload.real; });
    case Kind::ComplexType:
      return is_number ? std::optional(c10::IValue(number(value).toScalar().toComplexDouble())) : std::nullopt;
#if TL_TORCH_AT_LEAST(2, 1)
    case Kind::SymBoolType:
#endif
    case Kind::BoolType:
      return when(TL_VALUE_BOOL, [&] { return payload.boolean; });
    case Kind::ScalarTypeType:
      return when(TL_VALUE_INT, [&] { return to_dtype(payload.integer); });
    case Kind::MemoryFormatType:
      return when(TL_VALUE_INT, [&] { return to_memory_format(payload.integer); });
    case Kind::LayoutType:
      return when(TL_VALUE_INT, [&] {
        if (!is_layout(payload.integer)) {
          fail(TL_ERROR_VALUE, std::to_string(payload.integer) + " is not a layout: use a TL_LAYOUT_ constant");
        }
        return payload.integer;
      });
    case Kind::StringType:
      return when(TL_VALUE_STRING, [&] {
        Budget().spend(0, payload.span.length);
        return std::string(checked_utf8({elements<char>(value), payload.span.length}, "the string"));
      });
    case Kind::DeviceObjType:
      return when(TL_VALUE_DEVICE, [&] { return to_usable_device(payload.device); });
    case Kind::GeneratorType:
      return when(TL_VALUE_GENERATOR, [&] { return to_generator(payload.generator); });
    case Kind::StreamObjType:
      return when(TL_VALUE_STREAM, [&] { return to_stream(payload.stream); });
    case Kind::NoneType:
      return when(TL_VALUE_NONE, [] { return c10::IValue(); });
    default:
      return std::nullopt;
    }
  }

  // Converts a value for a union: to its own type if the union has that, or else to the first member that accepts it.
  c10::IValue alternative(const tl_value &value, const c10::TypePtr &type, size_t depth) {
    if (!is_sequence(value.tag) && value.tag != TL_VALUE_DICT) {
      if (c10::IValue own = convert(value, own_type(value), depth); own.type()->isSubtypeOf(*type)) {
        return own;
      }
    }
    for (const c10::TypePtr &member : type->containedTypes()) {
      try {
        return convert(value, member, depth);
      } catch (const Failure &failure) {
        if (failure.kind != TL_ERROR_TYPE) {
          throw;
        }
      }
    }
    fail_type(value, *type);
  }

  c10::IValue part(const tl_value &value, const c10::TypePtr &type, size_t depth, const char *what, size_t index) {
    try {
      return convert(value, type, depth + 1);
    } catch (Failure &failure) {
      if (failure.kind == TL_ERROR_TYPE) {
        failure.message += c10::str(", in ", what, " ", index);
      }
      throw;
    }
  }

  c10::IValue list(const tl_value &value, const c10::TypePtr &type, size_t depth) {
    if (!is_sequence(value.tag)) {
      fail_type(value, *type);
    }
    const size_t length = value.payload.span.length;
    budget_.spend(depth, length);
    const c10::TypePtr item_type = type->containedType(0);
    c10::impl::GenericList items(stored_type(item_type));
    items.reserve(length);
    for (size_t index = 0; index < length; ++index) {
      items.push_back(part(element(value, index), item_type, depth, "element", index));
    }
    return items;
  }

  c10::IValue tuple(const tl_value &value, const c10::TypePtr &type, size_t depth) {
    if (!is_sequence(value.tag)) {
      fail_type(value, *type);
    }
    const size_t length = value.payload.span.length;
    budget_.spend(depth, length);
    const auto known = type->cast<c10::TupleType>();
    if (known && known->elements().size() != length) {
      fail(TL_ERROR_TYPE, c10::str("expected ", type->str(), ", but got ", length, " elements"));
    }
    std::vector<c10::IValue> items;
    for (size_t index = 0; index < length; ++index) {
      const c10::TypePtr item_type = known ? known->elements()[index] : c10::AnyType::get();
      items.push_back(part(element(value, index), item_type, depth, "element", index));
    }
    return known && known->name() ? c10::ivalue::Tuple::createNamed(std::move(items), known)
                                  : c10::ivalue::Tuple::create(std::move(items));
  }

  c10::IValue dict(const tl_value &value, const c10::TypePtr &type, size_t depth) {
    if (value.tag != TL_VALUE_DICT) {
      fail_type(value, *type);
    }
    budget_.spend(depth, value.payload.span.length);
    const c10::TypePtr key_type = type->containedType(0), item_type = type->containedType(1);
    c10::impl::GenericDict items(stored_type(key_type), stored_type(item_type));
    for (size_t index = 0; index < value.payload.span.length; ++index) {
      const tl_entry &entry = elements<tl_entry>(value)[index];
      c10::IValue key = part(entry.key, key_type, depth, "key", index);
      items.insert_or_assign(std::move(key), part(entry.value, item_type, depth, "entry", index));
    }
    return items;
  }

  Budget budget_;
};

} // namespace

const char *tag_name(const tl_value &value) {
  if (value.tag < 0 || value.tag > TL_VALUE_BYTES) {
    fail(TL_ERROR_VALUE, std::to_string(value.tag) + " is not a tag: use a TL_VALUE_ constant");
  }
  return tag_names[value.tag];
}

tl_value element(const tl_value &list, size_t index) {
  tl_value item{};
  switch (list.tag) {
  case TL_VALUE_BOOL_LIST:
    item.tag = TL_VALUE_BOOL, item.payload.boolean = elements<uint8_t>(list)[index] != 0;
    return item;
  case TL_VALUE_INT_LIST:
    item.tag = TL_VALUE_INT, item.payload.integer = elements<int64_t>(list)[index];
    return item;
  case TL_VALUE_DOUBLE_LIST:
    item.tag = TL_VALUE_DOUBLE, item.payload.real = elements<double>(list)[index];
    return item;
  case TL_VALUE_TENSOR_LIST:
    item.payload.tensor = elements<tl_tensor *>(list)[index];
    item.tag = item.payload.tensor == nullptr ? TL_VALUE_NONE : TL_VALUE_TENSOR;
    return item;
  default:
    return elements<tl_value>(list)[index];
  }
}

c10::IValue to_ivalue(const tl_value &value, const c10::TypePtr &type) { return Converter().convert(value, type, 0); }

} // namespace tl
