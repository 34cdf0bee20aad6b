// Calls operators.

#include "ops/op.hpp"

#include <algorithm>

namespace tl {
namespace {

// Calls the operator through its thunk. Returns false, without calling it, if the call must be boxed.
[[gnu::always_inline]] inline bool call_unboxed(const tl_op &op, const tl_value *arguments, size_t count,
                                                tl_value &result) {
  const unboxed::Signature &signature = *op.unboxed->signature;
  unboxed::Slot slots[unboxed::max_parameters];
  const auto *load = signature.loads;
  unboxed::Slot *slot = slots;
  const auto load_default = [&] { return (*load)(op.schema.arguments[load - signature.loads].default_value, *slot); };
  for (const tl_value *given = arguments; given != arguments + count; ++given, ++load, ++slot) {
    if (C10_UNLIKELY(!(*load)(*given, *slot)) && (given->tag != TL_VALUE_DEFAULT || !load_default())) {
      return false;
    }
  }
  for (const tl_parameter *rest = op.schema.arguments + count; load != signature.loads + signature.count; ++rest) {
    if (!(*load++)(rest->default_value, *slot++)) {
      return false;
    }
  }
  result.payload.tensor = signature.invoke(op.unboxed->function, slots);
  result.tag = result.payload.tensor == nullptr ? TL_VALUE_NONE : TL_VALUE_TENSOR;
  return true;
}

[[gnu::noinline]] void call_boxed(const tl_op *op, const tl_value *arguments, size_t count, tl_value *results,
                                  size_t capacity) {
  const Schema &schema = TL_DEREF(op).schema;
  if (capacity < schema.result_count) {
    fail(TL_ERROR_VALUE, c10::str(schema.name, " has ", schema.result_count, " results, but there is room for ",
                                  capacity, "\n  schema:  ", schema.text));
  }
  TL_ARRAY(results, schema.result_count);
  std::vector<c10::IValue> stack;
  push_arguments(schema.original(), arguments, count, stack);
  op->handle.callBoxed(&stack);
  if (stack.size() != schema.result_count) {
    fail(TL_ERROR_OTHER, c10::str("the kernel gave ", stack.size(), " results\n  schema:  ", schema.text));
  }
  c10::SmallVector<Result, 4> converted;
  for (const c10::IValue &value : stack) {
    converted.emplace_back(value);
  }
  std::transform(converted.begin(), converted.end(), results, [](Result &result) { return result.release(); });
}

// Empties outputs whose resize failed. libtorch sets the sizes before it grows the storage, so any use would overrun.
void empty_unbacked(const Schema &schema, const tl_value *arguments, size_t count) {
  for (size_t index = 0; arguments != nullptr && index < std::min(count, schema.argument_count); ++index) {
    const tl_value &argument = arguments[index];
    if (schema.arguments[index].is_written && argument.tag == TL_VALUE_TENSOR && argument.payload.tensor != nullptr) {
      if (const Borrowed tensor(argument.payload.tensor, ""); !tensor->is_quantized() && !is_backed(*tensor)) {
        tensor->unsafeGetTensorImpl()->set_sizes_contiguous({0});
      }
    }
  }
}

[[gnu::noinline, gnu::cold]] tl_error *failed_call(const tl_op *op, const tl_value *arguments, size_t count) noexcept {
  if (op == nullptr) {
    return current_error();
  }
  tl_error_free(caught([&] { empty_unbacked(op->schema, arguments, count); }));
  return current_error(op->schema.name);
}

} // namespace
} // namespace tl

tl_error *tl_op_call(const tl_op *op, const tl_value *arguments, size_t count, tl_value *results,
                     size_t capacity) noexcept {
  const tl::CallScope scope;
  try {
    const bool is_plain =
        op && op->unboxed && count <= op->schema.argument_count && arguments && results && capacity > 0;
    if (!is_plain || !tl::call_unboxed(*op, arguments, count, *results)) {
      tl::call_boxed(op, arguments, count, results, capacity);
    }
    return nullptr;
  } catch (...) {
    return tl::failed_call(op, arguments, count);
  }
}

// Works like `tl_op_call` for an operator that returns one tensor, and for pointers that are not null. The result is
// null if that tensor is undefined, or if `error` was set. Only `tensorlink-tch` calls it.
extern "C" tl_tensor *tensorlink_op_call_for_tensor(const tl_op *op, const tl_value *arguments, size_t count,
                                                    tl_error **error) noexcept {
  const tl::CallScope scope;
  try {
    if (tl_value fast;
        op->unboxed && count <= op->schema.argument_count && tl::call_unboxed(*op, arguments, count, fast)) {
      return fast.payload.tensor;
    }
    tl_value result;
    tl::call_boxed(op, arguments, count, &result, 1);
    return result.tag == TL_VALUE_TENSOR ? result.payload.tensor : nullptr;
  } catch (...) {
    *error = tl::failed_call(op, arguments, count);
    return nullptr;
  }
}
