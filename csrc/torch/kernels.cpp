// Operators whose kernels are the caller's callbacks, for the feature `ops`.

#include "values/values.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include <algorithm>
#include <mutex>

struct tl_kernel_call {
  const c10::FunctionSchema &schema;
  std::vector<c10::IValue> results{};
};

namespace tl {
namespace {

bool is_written(const c10::AliasInfo &alias) {
  const auto &inner = alias.containedTypes();
  return alias.isWrite() || std::any_of(inner.begin(), inner.end(), is_written);
}

// Tells autograd that these tensors change, so that a backward pass refuses those that it has saved.
void bump_versions(const c10::IValue &value) {
  if (value.isTensor() && value.toTensor().defined()) {
    value.toTensor().unsafeGetTensorImpl()->bump_version();
  } else if (value.isList()) {
    const auto items = value.toListRef();
    std::for_each(items.begin(), items.end(), bump_versions);
  }
}

class CallbackKernel final : public c10::OperatorKernel {
public:
  CallbackKernel(tl_kernel kernel, void *context) : kernel_(kernel), context_(context) {}

  void operator()(const c10::OperatorHandle &op, c10::DispatchKeySet, std::vector<c10::IValue> *stack) {
    tl_kernel_call call{op.schema()};
    const size_t first = stack->size() - call.schema.arguments().size();
    std::vector<Result> owners;
    std::vector<tl_value> arguments;
    for (size_t index = first; index < stack->size(); ++index) {
      // This comes before the kernel, which may fail after it has written.
      if (const auto &alias = call.schema.arguments()[index - first].alias_info(); alias && is_written(*alias)) {
        bump_versions((*stack)[index]);
      }
      arguments.push_back(owners.emplace_back((*stack)[index]).get());
    }
    rethrow(kernel_(context_, &call, arguments.data(), arguments.size()));
    if (call.results.size() != call.schema.returns().size()) {
      fail(TL_ERROR_VALUE, c10::str("the kernel of ", call.schema.name(), " returned no results"));
    }
    stack->resize(first);
    std::move(call.results.begin(), call.results.end(), std::back_inserter(*stack));
  }

private:
  tl_kernel kernel_;
  void *context_;
};

c10::FunctionSchema parse_schema(const std::string &text) {
  const auto refuse = [&](const std::string &cause) {
    fail(TL_ERROR_VALUE, "the schema \"" + text + "\" " + cause +
                             "\n  help:    write it as in mine::scale(Tensor x, float by) -> Tensor");
  };
  std::optional<c10::FunctionSchema> schema;
  try {
    schema = torch::jit::parseSchema(text);
  } catch (const std::exception &error) {
    const std::string message = error.what();
    const size_t start = std::min(message.find_first_not_of('\n'), message.size());
    refuse("is invalid: " + message.substr(start, message.find('\n', start) - start));
  }
  if (!contains(schema->name(), "::")) {
    refuse("has no namespace");
  }
  if (schema->is_vararg() || schema->is_varret()) {
    refuse("has `...`");
  }
  schema->setAliasAnalysis(c10::AliasAnalysisKind::FROM_SCHEMA);
  return *schema;
}

c10::DispatchKey parse_key(const std::string &name) {
  c10::DispatchKey key = c10::DispatchKey::Undefined;
  tl_error_free(caught([&] { key = c10::parseDispatchKey(name); }));
  if (key == c10::DispatchKey::Undefined ||
      (!c10::isAliasDispatchKey(key) && c10::getDispatchTableIndexForDispatchKey(key) < 0)) {
    fail(TL_ERROR_VALUE,
         "\"" + name + "\" is not a dispatch key: use one such as CPU, CUDA or CompositeImplicitAutograd");
  }
  return key;
}

void define(const c10::FunctionSchema &schema, c10::DispatchKey key, std::unique_ptr<CallbackKernel> kernel) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  // A handle's destructor would undo its registration, while a loaded model may still refer to the operator.
  static auto *handles = new std::vector<c10::RegistrationHandleRAII>;
  c10::Dispatcher &dispatcher = c10::Dispatcher::singleton();
  const char *origin = "registered by tl_op_define";
  if (const auto known = dispatcher.findSchema(schema.operator_name()); !known) {
    handles->push_back(dispatcher.registerDef(schema, origin));
  } else if (c10::str(known->schema()) != c10::str(schema)) {
    fail(TL_ERROR_VALUE, c10::str(schema.name(), " is already defined, with another schema\n  schema:  ",
                                  known->schema(), "\n  help:    choose another name, or add an overload's name"));
  } else if (known->hasKernelForDispatchKey(key)) {
    fail(TL_ERROR_VALUE, c10::str(schema.operator_name(), " already has a kernel for ", key));
  }
  handles->push_back(dispatcher.registerImpl(
      schema.operator_name(), key, c10::KernelFunction::makeFromBoxedFunctor(std::move(kernel)), {}, nullptr, origin));
#if !TL_TORCH_AT_LEAST(2, 1)
  // Early releases have no autograd fallback for meta tensors, so a call would stop before it reached the kernel.
  const auto autograd = c10::DispatchKey::AutogradMeta;
  if (key == c10::DispatchKey::Meta && !dispatcher.hasBackendFallbackForDispatchKey(autograd)) {
    static const auto *fallback = new c10::RegistrationHandleRAII(
        dispatcher.registerFallback(autograd, c10::KernelFunction::makeFallthrough(), origin));
    (void)fallback;
  }
#endif
}

} // namespace
} // namespace tl

tl_error *tl_op_define(const char *schema, const char *key, tl_kernel kernel, void *context) noexcept {
  return tl::guarded([&] {
    tl::define(tl::parse_schema(TL_TEXT(schema)), tl::parse_key(TL_TEXT(key)),
               std::make_unique<tl::CallbackKernel>(&TL_DEREF(kernel), context));
  });
}

tl_error *tl_kernel_return(tl_kernel_call *call, const tl_value *results, size_t count) noexcept {
  return tl::guarded([&] {
    const c10::FunctionSchema &schema = TL_DEREF(call).schema;
    if (count != schema.returns().size()) {
      tl::fail(TL_ERROR_TYPE, c10::str("the kernel gave ", count, " results\n  schema:  ", schema));
    }
    std::vector<c10::IValue> converted;
    for (const tl_value &result : c10::ArrayRef(TL_ARRAY(results, count), count)) {
      try {
        converted.push_back(tl::to_argument(schema.returns()[converted.size()], result, true));
      } catch (const tl::Failure &failure) {
        tl::fail(failure.kind,
                 c10::str("the kernel's result ", converted.size(), ": ", failure.message, "\n  schema:  ", schema));
      }
    }
    call->results = std::move(converted);
  });
}
