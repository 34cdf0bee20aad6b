// Converts IValues to tagged values that the caller owns.

#include "../base/stream.hpp"
#include "values.hpp"

#include <cstring>

namespace tl {
namespace {

// Fills a value in place. After every step the value is valid for tl_value_free, so an exception leaks nothing.
class Builder {
public:
  void build(const c10::IValue &from, tl_value &to, size_t depth) {
    tl_payload &payload = to.payload;
    if (from.isNone() || (from.isTensor() && !from.toTensor().defined())) {
      to.tag = TL_VALUE_NONE;
    } else if (from.isTensor()) {
      payload.tensor = release(from.toTensor()), to.tag = TL_VALUE_TENSOR;
    } else if (from.isBool()) {
      payload.boolean = from.toBool(), to.tag = TL_VALUE_BOOL;
    } else if (from.isInt()) {
      payload.integer = from.toInt(), to.tag = TL_VALUE_INT;
#if TL_TORCH_AT_LEAST(2, 9)
    } else if (from.isUnsigned()) {
      payload.unsigned_integer = from.toUInt(), to.tag = TL_VALUE_UINT;
#endif
    } else if (from.isDouble()) {
      payload.real = from.toDouble(), to.tag = TL_VALUE_DOUBLE;
    } else if (from.isComplexDouble()) {
      payload.complex_parts[0] = from.toComplexDouble().real();
      payload.complex_parts[1] = from.toComplexDouble().imag();
      to.tag = TL_VALUE_COMPLEX;
    } else if (from.isString()) {
      const std::string &text = from.toStringRef();
      budget_.spend(0, text.size());
      std::memcpy(allocate<char>(to, TL_VALUE_STRING, text.size()), text.data(), text.size());
    } else if (from.isDevice()) {
      payload.device = from_device(from.toDevice()), to.tag = TL_VALUE_DEVICE;
    } else if (from.isGenerator()) {
      payload.generator = release(from.toGenerator()), to.tag = TL_VALUE_GENERATOR;
    } else if (from.isStream()) {
      payload.stream = from_stream(from.toStream()), to.tag = TL_VALUE_STREAM;
    } else if (from.isBoolList()) {
      typed<bool>(from, to, TL_VALUE_BOOL_LIST, [](const c10::IValue &item) { return item.toBool(); });
    } else if (from.isIntList()) {
      typed<int64_t>(from, to, TL_VALUE_INT_LIST, [](const c10::IValue &item) { return item.toInt(); });
    } else if (from.isDoubleList()) {
      typed<double>(from, to, TL_VALUE_DOUBLE_LIST, [](const c10::IValue &item) { return item.toDouble(); });
    } else if (from.isTensorList()) {
      typed<tl_tensor *>(from, to, TL_VALUE_TENSOR_LIST,
                         [](const c10::IValue &item) { return release_or_null(item.toTensor()); });
    } else if (from.isList()) {
      sequence(from.toListRef(), to, TL_VALUE_LIST, depth);
    } else if (from.isTuple()) {
      sequence(from.toTupleRef().elements().asArrayRef(), to, TL_VALUE_TUPLE, depth);
    } else if (from.isGenericDict()) {
      dict(from.toGenericDict(), to, depth);
    } else {
      payload.object = new tl_object{from}, to.tag = TL_VALUE_OBJECT;
    }
  }

private:
  template <class T, class Read> void typed(const c10::IValue &list, tl_value &to, tl_value_tag tag, Read read) {
    const c10::ArrayRef<c10::IValue> items = list.toListRef();
    budget_.spend(0, items.size());
    std::transform(items.begin(), items.end(), allocate<T>(to, tag, items.size()), read);
  }

  void sequence(c10::ArrayRef<c10::IValue> items, tl_value &to, tl_value_tag tag, size_t depth) {
    budget_.spend(depth, items.size());
    tl_value *next = allocate<tl_value>(to, tag, items.size());
    for (const c10::IValue &item : items) {
      build(item, *next++, depth + 1);
    }
  }

  void dict(const c10::impl::GenericDict &items, tl_value &to, size_t depth) {
    budget_.spend(depth, items.size());
    tl_entry *next = allocate<tl_entry>(to, TL_VALUE_DICT, items.size());
    for (const auto &item : items) {
      build(item.key(), next->key, depth + 1);
      build(item.value(), next++->value, depth + 1);
    }
  }

  Budget budget_;
};

template <class T, class Free> void free_each(tl_span span, Free free) {
  auto *first = static_cast<T *>(const_cast<void *>(span.data));
  std::for_each(first, first + span.length, free);
}

} // namespace

void *allocate(tl_value &to, tl_value_tag tag, size_t length, size_t element_size) {
  void *data = std::calloc(length + 1, element_size);
  if (data == nullptr) {
    throw std::bad_alloc();
  }
  to.payload.span = {data, length};
  to.tag = tag;
  return data;
}

// After a delegating constructor the object counts as constructed, so the destructor runs if the body throws.
Result::Result(const c10::IValue &value) : Result() { Builder().build(value, value_, 0); }

} // namespace tl

void tl_value_free(tl_value *value) noexcept {
  if (value == nullptr) {
    return;
  }
  const tl_value held = std::exchange(*value, tl_value{});
  switch (held.tag) {
  case TL_VALUE_TENSOR:
    return tl_tensor_free(held.payload.tensor);
  case TL_VALUE_GENERATOR:
    return tl_generator_free(held.payload.generator);
  case TL_VALUE_OBJECT:
    return delete held.payload.object;
  case TL_VALUE_TENSOR_LIST:
    tl::free_each<tl_tensor *>(held.payload.span, tl_tensor_free);
    break;
  case TL_VALUE_LIST:
  case TL_VALUE_TUPLE:
    tl::free_each<tl_value>(held.payload.span, [](tl_value &item) { tl_value_free(&item); });
    break;
  case TL_VALUE_DICT:
    tl::free_each<tl_entry>(held.payload.span, [](tl_entry &entry) {
      tl_value_free(&entry.key);
      tl_value_free(&entry.value);
    });
    break;
  case TL_VALUE_STRING:
  case TL_VALUE_BYTES:
  case TL_VALUE_BOOL_LIST:
  case TL_VALUE_INT_LIST:
  case TL_VALUE_DOUBLE_LIST:
    break;
  default:
    return;
  }
  std::free(const_cast<void *>(held.payload.span.data));
}

tl_error *tl_object_retain(const tl_object *object, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    tl_value copy{TL_VALUE_OBJECT, {}};
    copy.payload.object = new tl_object(TL_DEREF(object));
    return copy;
  });
}

tl_error *tl_object_class(const tl_object *object, tl_string **out) noexcept {
  return tl::returning(out, [&] {
    return tl::new_string(TL_DEREF(object).placeholder.empty() ? object->value.type()->str() : object->placeholder);
  });
}

tl_error *tl_tensor_storage(const tl_tensor *tensor, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::release(c10::IValue(TL_BORROW(tensor)->storage())); });
}
