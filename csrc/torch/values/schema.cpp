// Exposes schemas to the caller as data, and checks a call's arguments against them.

#include "values.hpp"

namespace tl {
namespace {

[[noreturn]] void fail_call(const c10::FunctionSchema &schema, tl_error_code kind, const std::string &cause) {
  fail(kind, c10::str(schema.name(), ": ", cause, "\n  schema:  ", schema));
}

} // namespace

c10::IValue to_argument(const c10::Argument &argument, const tl_value &value, bool may_escape) {
  const int32_t length = argument.N().value_or(0);
  if (length > 0 && (value.tag == TL_VALUE_INT || value.tag == TL_VALUE_DOUBLE)) {
    const std::vector<tl_value> copies(size_t(length), value);
    tl_value list{TL_VALUE_LIST, {}};
    list.payload.span = {copies.data(), copies.size()};
    return to_ivalue(list, argument.real_type());
  }
  // A tensor that wraps a number must not be written to or returned, which a method or an aliasing operator may do.
  if ((may_escape || argument.alias_info() != nullptr) && argument.type()->kind() == c10::TypeKind::TensorType &&
      value.tag >= TL_VALUE_BOOL && value.tag <= TL_VALUE_COMPLEX) {
    fail(TL_ERROR_TYPE, "expected Tensor, but got a number");
  }
  c10::IValue converted = to_ivalue(value, argument.real_type());
  // Kernels read a fixed-length bool list as an array of exactly that length.
  if (length > 0 && converted.isBoolList() && converted.toListRef().size() != size_t(length)) {
    fail(TL_ERROR_VALUE, c10::str("expected ", length, " bools, but got ", converted.toListRef().size()));
  }
  return converted;
}

void push_arguments(const c10::FunctionSchema &schema, const tl_value *arguments, size_t count,
                    std::vector<c10::IValue> &stack) {
  const auto wanted = c10::ArrayRef<c10::Argument>(schema.arguments()).slice(stack.size());
  if (schema.is_vararg() || schema.is_varret()) {
    fail_call(schema, TL_ERROR_UNSUPPORTED, "only TorchScript can call an operator that has `...` in its schema");
  }
  if (count > wanted.size()) {
    fail_call(schema, TL_ERROR_TYPE, c10::str("it takes at most ", wanted.size(), " arguments, but got ", count));
  }
  TL_ARRAY(arguments, count);
  stack.reserve(std::max(schema.arguments().size(), schema.returns().size()));
  for (size_t index = 0; index < wanted.size(); ++index) {
    const c10::Argument &argument = wanted[index];
    const auto title = [&] { return c10::str("the argument `", argument.name(), "` (at index ", index, ")"); };
    if (index >= count || arguments[index].tag == TL_VALUE_DEFAULT) {
      if (!argument.default_value()) {
        fail_call(schema, TL_ERROR_TYPE, title() + " is missing, and has no default");
      }
      stack.push_back(*argument.default_value());
      continue;
    }
    try {
      stack.push_back(to_argument(argument, arguments[index], wanted.size() < schema.arguments().size()));
    } catch (const Failure &failure) {
      if (failure.kind != TL_ERROR_TYPE && failure.kind != TL_ERROR_VALUE) {
        throw;
      }
      fail_call(schema, failure.kind, title() + ": " + failure.message);
    }
  }
  // Without autograd's kernels, the flag would be accepted but no gradient would be recorded.
  if (schema.name() == "aten::requires_grad_" && stack.back().toBool()) {
    require_group("autograd");
  }
}

Schema::Schema(c10::FunctionSchema schema, size_t hidden) : tl_schema{}, schema_(std::move(schema)), hidden_(hidden) {
  for (const c10::Argument &argument : c10::ArrayRef<c10::Argument>(schema_.arguments()).slice(hidden)) {
    parameters_.push_back(describe(argument));
  }
  argument_count = parameters_.size();
  for (const c10::Argument &result : schema_.returns()) {
    parameters_.push_back(describe(result));
  }
  name = schema_.name().c_str();
  overload = schema_.overload_name().c_str();
  text = keep(c10::str(schema_));
  arguments = parameters_.data();
  results = arguments + argument_count;
  result_count = schema_.returns().size();
}

const char *Schema::keep(std::string kept) { return texts_.emplace_back(std::move(kept)).c_str(); }

tl_parameter Schema::describe(const c10::Argument &argument) {
  // For a list of tensors, the alias set is on the elements.
  const c10::AliasInfo *info = argument.alias_info();
  const bool is_written = info != nullptr && info->isWrite();
  if (info != nullptr && !info->containedTypes().empty()) {
    info = &info->containedTypes().front();
  }
  const bool has_set = info != nullptr && !info->beforeSets().empty();
  return {argument.name().c_str(),
          keep(argument.real_type()->str()),
          has_set ? info->beforeSets().begin()->toUnqualString() : "",
          argument.default_value() ? defaults_.emplace_back(*argument.default_value()).get()
                                   : tl_value{TL_VALUE_DEFAULT, {}},
          argument.N().value_or(0),
          argument.kwarg_only(),
          is_written || (info != nullptr && info->isWrite())};
}

void Schema::check(const tl_value *given, size_t count) const {
  std::vector<c10::IValue> stack(hidden_);
  push_arguments(schema_, given, count, stack);
}

} // namespace tl

tl_error *tl_schema_check(const tl_schema *schema, const tl_value *arguments, size_t count) noexcept {
  return tl::guarded([&] { static_cast<const tl::Schema &>(TL_DEREF(schema)).check(arguments, count); });
}

void tl_schema_free(tl_schema *schema) noexcept { delete static_cast<tl::Schema *>(schema); }
