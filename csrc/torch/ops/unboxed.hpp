// The fast path for ATen's own operators: unboxed calls through `at::_ops::<op>::call`, with no IValues.
//
// The build lists the operators of the installed headers, and each distinct signature gets one small thunk.
// A call whose arguments are wrong or need a conversion falls back to the boxed path, which has all the checks.

#pragma once

#include "../tensors/tensors.hpp"

#include <new>
#include <type_traits>

namespace tl::unboxed {

constexpr size_t max_parameters = 12;

// Storage for one argument. The object constructed in it owns nothing, and its destructor never runs.
struct Slot {
  template <class T, class... Arguments> bool put(Arguments &&...arguments) {
    static_assert(sizeof(T) <= sizeof bytes);
    new (bytes) T(std::forward<Arguments>(arguments)...);
    return true;
  }

  template <class T> T &get() { return *std::launder(reinterpret_cast<T *>(bytes)); }

  alignas(16) unsigned char bytes[48];
};

// `Reader<T>::read` calls `put` with the value to construct a T from, or returns false if the value is not exactly of
// that type. An operator with a parameter type that has no reader is always called boxed.
template <class T> struct Reader;

#define TL_READER(Type, fits, ...)                                                                                     \
  template <> struct Reader<Type> {                                                                                    \
    template <class Put> static bool read(const tl_value &value, Put put) { return (fits) && put(__VA_ARGS__); }       \
  }

// A SymInt uses the bit patterns of integers below -2^62 to store a pointer.
inline bool is_plain_symint(int64_t number) { return number >= -(int64_t(1) << 62); }

inline bool is_usable(tl_device device) {
  try {
    return (device.kind == TL_DEVICE_CPU && device.index == -1) || (to_usable_device(device), true);
  } catch (const Failure &) {
    return false;
  }
}

template <class T> c10::ArrayRef<T> list_of(const tl_value &value) {
  return {static_cast<const T *>(value.payload.span.data), value.payload.span.length};
}

// Longer lists are left to the boxed path, which enforces the limit on elements.
inline bool is_list(const tl_value &value, tl_value_tag tag) {
  return value.tag == tag && value.payload.span.data != nullptr && value.payload.span.length < 1 << 16;
}

template <class T, class Test> bool all_of(const tl_value &value, Test test) {
  for (const T &item : list_of<T>(value)) {
    if (!test(item)) {
      return false;
    }
  }
  return true;
}

TL_READER(at::Tensor, value.tag == TL_VALUE_TENSOR && value.payload.tensor, adopt(value.payload.tensor));
TL_READER(bool, value.tag == TL_VALUE_BOOL, value.payload.boolean);
TL_READER(int64_t, value.tag == TL_VALUE_INT, value.payload.integer);
TL_READER(double, value.tag == TL_VALUE_DOUBLE, value.payload.real);
TL_READER(c10::SymInt, value.tag == TL_VALUE_INT && is_plain_symint(value.payload.integer), value.payload.integer);
TL_READER(c10::ScalarType, value.tag == TL_VALUE_INT && is_dtype(value.payload.integer),
          c10::ScalarType(value.payload.integer));
TL_READER(c10::Layout, value.tag == TL_VALUE_INT && is_layout(value.payload.integer),
          c10::Layout(value.payload.integer));
TL_READER(c10::MemoryFormat, value.tag == TL_VALUE_INT && is_memory_format(value.payload.integer),
          c10::MemoryFormat(value.payload.integer));
TL_READER(c10::Device, value.tag == TL_VALUE_DEVICE && is_usable(value.payload.device),
          c10::Device(c10::DeviceType(value.payload.device.kind), c10::DeviceIndex(value.payload.device.index)));
TL_READER(c10::IntArrayRef, is_list(value, TL_VALUE_INT_LIST), list_of<int64_t>(value));
// libtorch itself reinterprets integer arrays as SymInts. Likewise, a Tensor has the same layout as its handle.
TL_READER(c10::SymIntArrayRef, is_list(value, TL_VALUE_INT_LIST) && all_of<int64_t>(value, is_plain_symint),
          list_of<c10::SymInt>(value));
TL_READER(at::TensorList,
          is_list(value, TL_VALUE_TENSOR_LIST) && all_of<tl_tensor *>(value, [](tl_tensor *item) { return item; }),
          list_of<at::Tensor>(value));
static_assert(sizeof(c10::SymInt) == sizeof(int64_t) && sizeof(at::Tensor) == sizeof(tl_tensor *));

#undef TL_READER

template <> struct Reader<c10::Scalar> {
  template <class Put> static bool read(const tl_value &value, Put put) {
    return Reader<int64_t>::read(value, put) || Reader<double>::read(value, put) || Reader<bool>::read(value, put);
  }
};

// Splits a parameter's type into its base type and whether it may be None.
template <class T> struct Parameter {
  using Base = T;
  static constexpr bool is_optional = false;
};
template <class T> struct Parameter<c10::optional<T>> {
  using Base = T;
  static constexpr bool is_optional = true;
};
template <class T> struct Parameter<c10::OptionalArrayRef<T>> : Parameter<c10::optional<c10::ArrayRef<T>>> {};

template <class T, class = void> constexpr bool has_reader = false;
template <class T>
constexpr bool has_reader<T, std::void_t<decltype(sizeof(Reader<typename Parameter<T>::Base>))>> = true;

template <class T> bool load(const tl_value &value, Slot &slot) {
  using Base = typename Parameter<T>::Base;
  if constexpr (Parameter<T>::is_optional) {
    if (value.tag == TL_VALUE_NONE) {
      return slot.put<T>();
    }
  }
  return Reader<Base>::read(value, [&](auto &&made) { return slot.put<T>(Base(std::move(made))); });
}

// A kernel may assign to a `Tensor &` argument, so it gets an owned reference instead of the borrowed one.
struct Writable {
  operator at::Tensor &() { return tensor; }
  at::Tensor tensor;
};

template <class P> decltype(auto) pass(Slot &slot) {
  if constexpr (std::is_same_v<P, at::Tensor &>) {
    return Writable{slot.get<at::Tensor>()};
  } else {
    return slot.get<std::decay_t<P>>();
  }
}

struct Signature {
  // Calls the operator, and returns its one result, or null for an undefined tensor.
  tl_tensor *(*invoke)(const void *function, Slot *slots);
  size_t count;
  bool (*const *loads)(const tl_value &value, Slot &slot);
};

// This is apart from `Thunk`, whose members are ill-formed for any other schema.
template <class Schema> constexpr bool has_thunk = false;
template <class Result, class... P>
constexpr bool has_thunk<Result(P...)> = std::is_same_v<std::decay_t<Result>, at::Tensor> && sizeof...(P) > 0 &&
                                         sizeof...(P) <= max_parameters && (has_reader<std::decay_t<P>> && ...);

template <class Schema> struct Thunk;
template <class Result, class... P> struct Thunk<Result(P...)> {
  template <size_t... I> static constexpr auto invoker(std::index_sequence<I...>) {
    return [](const void *function, Slot *slots) {
      return release_or_null((*static_cast<Result (*const *)(P...)>(function))(pass<P>(slots[I])...));
    };
  }

  static constexpr bool (*loads[])(const tl_value &, Slot &) = {load<std::decay_t<P>>...};
  static constexpr Signature signature{invoker(std::index_sequence_for<P...>()), sizeof...(P), loads};
};

// Each operator has one, whose name is `tensorlink_unboxed_` and the name of its struct in `at::_ops`.
struct Entry {
  // Null where the operator has no thunk.
  const Signature *signature;
  // Points to a variable that holds the address of `Op::call`. A constant expression cannot cast that address itself.
  const void *function;
};

// Not constexpr: on Windows the address is known only once the DLL is loaded.
template <class Op> typename Op::schema *const address = &Op::call;

template <class Op> constexpr Entry entry() {
  if constexpr (has_thunk<typename Op::schema>) {
    return {&Thunk<typename Op::schema>::signature, &address<Op>};
  } else {
    return {nullptr, nullptr};
  }
}

struct Listed {
  const char *name;
  const char *overload;
  const Entry *entry;
};

// The generated unit defines these.
extern const Listed table[];
extern const size_t table_length;

} // namespace tl::unboxed
