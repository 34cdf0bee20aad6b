// Conversions between tagged values and libtorch's IValue.

#pragma once

#include "../tensors/tensors.hpp"

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>

#include <cstdlib>
#include <deque>

struct tl_object {
  c10::IValue value;
  // If this is not empty, the object has no value, and stands for a Python object of this class.
  std::string placeholder{};
};

namespace tl {

// Limits depth and size, so that a cyclic value, or one that repeats a list, cannot exhaust the stack or the memory.
class Budget {
public:
  static constexpr size_t max_depth = 64, max_elements = size_t(1) << 26;

  // Counts a container of `count` elements at nesting level `depth`, and fails if a limit is exceeded.
  void spend(size_t depth, size_t count) {
    if (depth >= max_depth || count > left_) {
      fail(TL_ERROR_VALUE,
           depth >= max_depth ? "values nest more than 64 deep" : "a value has more than 2^26 elements");
    }
    left_ -= count;
  }

private:
  size_t left_ = max_elements;
};

// Returns what a value is, such as "a list". Fails if its tag is none of the constants.
const char *tag_name(const tl_value &value);

inline bool is_sequence(tl_value_tag tag) { return tag >= TL_VALUE_BOOL_LIST && tag <= TL_VALUE_TUPLE; }

template <class T> const T *elements(const tl_value &value) {
  if (value.payload.span.data == nullptr && value.payload.span.length > 0) {
    fail(TL_ERROR_VALUE, std::string("the data of ") + tag_name(value) + " is null");
  }
  return static_cast<const T *>(value.payload.span.data);
}

// Returns an element of any kind of list, as a standalone value.
tl_value element(const tl_value &list, size_t index);

// Gives a result zeroed elements, and one more, which is a string's NUL and keeps the pointer from being null.
void *allocate(tl_value &to, tl_value_tag tag, size_t length, size_t element_size);

template <class T> T *allocate(tl_value &to, tl_value_tag tag, size_t length) {
  return static_cast<T *>(allocate(to, tag, length, sizeof(T)));
}

// Converts an argument, and fails unless it fits `type`.
c10::IValue to_ivalue(const tl_value &value, const c10::TypePtr &type);

// Converts a value for an argument or a result of a schema. If it `may_escape`, a number cannot stand for a tensor.
c10::IValue to_argument(const c10::Argument &argument, const tl_value &value, bool may_escape);

// A result that is freed unless it is handed to the caller.
class Result {
public:
  Result() = default;
  explicit Result(const c10::IValue &value);
  Result(Result &&other) noexcept : value_(other.release()) {}
  ~Result() { tl_value_free(&value_); }

  const tl_value &get() const { return value_; }
  tl_value &get() { return value_; }
  tl_value release() { return std::exchange(value_, tl_value{}); }

private:
  tl_value value_{};
};

inline tl_value release(const c10::IValue &value) { return Result(value).release(); }

// A tl_schema that owns everything that it points to.
class Schema : public tl_schema {
public:
  // The first `hidden` arguments, such as a method's `self`, are left out, because the caller does not pass them.
  explicit Schema(c10::FunctionSchema schema, size_t hidden = 0);
  Schema(const Schema &) = delete;

  const c10::FunctionSchema &original() const { return schema_; }
  void check(const tl_value *given, size_t count) const;

private:
  const char *keep(std::string text);
  tl_parameter describe(const c10::Argument &argument);

  c10::FunctionSchema schema_;
  size_t hidden_;
  std::deque<std::string> texts_;
  std::vector<Result> defaults_;
  std::vector<tl_parameter> parameters_;
};

// Pushes the given arguments, and defaults for the rest. `stack` must already hold any hidden arguments.
void push_arguments(const c10::FunctionSchema &schema, const tl_value *arguments, size_t count,
                    std::vector<c10::IValue> &stack);

// Fails because no operator or class has this name, and says what would register it.
[[noreturn]] void fail_unregistered(const std::string &name);

// Calls `fail_unregistered` if libtorch's message is about an operator or class that is not registered.
void check_registered_in(const std::string &message);

} // namespace tl
