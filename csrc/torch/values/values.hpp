// Between tagged values and libtorch's IValue.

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

// Keeps a value that holds itself, or the same list over and over, from using up the stack or the memory.
class Budget {
public:
  static constexpr size_t max_depth = 64, max_elements = size_t(1) << 26;

  // Accounts for a container of `count` elements that lies `depth` deep.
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

// A tl_schema with all that it points to.
class Schema : public tl_schema {
public:
  // The first `hidden` arguments are not the caller's to give.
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

// Appends to `stack`, which has any hidden arguments, the given ones and the defaults of the rest.
void push_arguments(const c10::FunctionSchema &schema, const tl_value *arguments, size_t count,
                    std::vector<c10::IValue> &stack);

// Fails because no operator or class has this name, and says what would register it.
[[noreturn]] void fail_unregistered(const std::string &name);

// If libtorch's message is on an operator or class that is not registered, fails as above.
void check_registered_in(const std::string &message);

} // namespace tl
