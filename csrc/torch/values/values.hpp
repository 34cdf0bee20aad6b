// Conversions between tagged values and libtorch's IValue.

#pragma once

#include "../tensors/tensors.hpp"

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>

#include <deque>

struct tl_object {
  c10::IValue value;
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

c10::IValue unsigned_scalar(uint64_t number);

// Converts an argument, and fails unless it fits `type`.
c10::IValue to_ivalue(const tl_value &value, const c10::TypePtr &type);

// A result that is freed unless it is handed to the caller.
class Result {
public:
  explicit Result(const c10::IValue &value);
  Result(Result &&other) noexcept : value_(other.release()) {}
  ~Result() { tl_value_free(&value_); }

  const tl_value &get() const { return value_; }
  tl_value release() { return std::exchange(value_, tl_value{}); }

private:
  Result() = default;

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
