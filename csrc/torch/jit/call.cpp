// Calls the methods of modules, and of other instances of TorchScript classes.

#include "module.hpp"

#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/csrc/jit/passes/tensorexpr_fuser.h>
#include <torch/csrc/jit/runtime/operator.h>

namespace tl {
namespace {

using Instance = c10::intrusive_ptr<c10::ivalue::Object>;

Instance to_instance(const tl_object *object) {
  if (!TL_DEREF(object).value.isObject()) {
    fail(TL_ERROR_TYPE, "the object is not an instance of a TorchScript class");
  }
  return object->value.toObject();
}

std::vector<std::string> method_names(const c10::ClassType &type) {
  std::vector<std::string> names;
  for (const torch::jit::Function *method : type.methods()) {
    names.push_back(method->name());
  }
  return names;
}

torch::jit::Function &find_method(const c10::ClassType &type, const char *method) {
  const std::string name = TL_TEXT(method);
  if (torch::jit::Function *found = type.findMethod(name)) {
    return *found;
  }
  fail(TL_ERROR_NOT_FOUND, c10::str("the ", type.is_module() ? "module" : "class", " has no method \"", name,
                                    "\"; it has: ", c10::Join(", ", method_names(type))));
}

// Returns the text after the label of an interpreter error, such as "RuntimeError: ", which follows its traceback.
std::optional<std::string> after_label(const std::string &whole, size_t from) {
  // Source code follows the last frame's "<--- HERE". It may contain "Error:" too, but only on indented lines.
  for (size_t at = from; (at = whole.find('\n', at)) != whole.npos;) {
    const size_t end = whole.find_first_of(" \t\n", ++at);
    const std::string word = whole.substr(at, end - at);
    if (end != whole.npos && (contains(word, "Error:") || contains(word, "Exception:"))) {
      return whole.substr(end + 1);
    }
  }
  return {};
}

// Fails with only the cause of an interpreter error. An error in optimised code has one wrapper for each level.
[[noreturn]] void fail_in_script(const std::string &whole) {
  check_registered_in(whole);
  std::optional<std::string> cause = after_label(whole, whole.rfind("<--- HERE"));
  for (std::string rest = cause.value_or(whole);
       rest.rfind("The following operation failed", 0) == 0 && after_label(rest, 0);) {
    cause = rest = *after_label(rest, 0);
  }
  if (!cause) {
    throw;
  }
  cause->erase(std::min(cause->find("\nException raised from"), cause->find_last_not_of('\n') + 1));
  if (contains(*cause, "Inference tensors cannot be saved")) {
    *cause += "\n  help:    libtorch keeps the plan of a module's first calls: use one mode for all its calls";
  }
  const bool is_memory = contains(*cause, "out of memory") || contains(*cause, "can't allocate memory");
  throw Failure(is_memory ? TL_ERROR_OUT_OF_MEMORY : TL_ERROR_OTHER, *cause, whole);
}

// The executor's optimisations add operators that a list lacks, and remove some that a recording must have. But only
// they carry out `with torch.autocast(...)`, so code that has it keeps them.
bool runs_as_written(const c10::ClassType &type) {
  if (!has_operator_list() && !is_recording()) {
    return false;
  }
  const auto unit = type.compilation_unit();
  for (const char *package : {"amp", "cpu.amp", "cuda.amp"}) {
    if (unit && unit->get_class(c10::QualifiedName(c10::str("__torch__.torch.", package, ".autocast_mode.autocast")))) {
      return false;
    }
  }
  return true;
}

// Without autograd's kernels, libtorch would let a script ask for gradients, and give it none with only a warning.
void forbid_false_gradients() {
#if TL_TORCH_AT_LEAST(2, 1)
  if (lacks_group("autograd")) {
    torch::autograd::setAutogradFallbackMode(torch::autograd::AutogradFallbackMode::Nothing);
  }
#endif
}

// A program with a list of operators may lack the code that runs fused graphs. A run must then make none.
void forbid_absent_fuser() {
  if (has_operator_list() && torch::jit::getAllOperatorsFor(c10::prim::TensorExprGroup).empty()) {
    torch::jit::setTensorExprFuserEnabled(false);
  }
}

c10::IValue call_method(const Instance &instance, const char *method, const tl_value *arguments, size_t count) {
  torch::jit::Function &function = find_method(*instance->type(), method);
  std::vector<c10::IValue> stack{instance};
  push_arguments(function.getSchema(), arguments, count, stack);
  // In some releases, setting this switch takes 1,600 instructions, so a call leaves it alone unless it must.
  std::optional<torch::jit::GraphOptimizerEnabledGuard> optimises;
  if (runs_as_written(*instance->type())) {
    optimises.emplace(false);
  }
  [[maybe_unused]] static const bool is_prepared = (forbid_false_gradients(), forbid_absent_fuser(), true);
  try {
    function.run(stack);
  } catch (const std::exception &error) {
    fail_in_script(error.what());
  }
  return std::move(stack.at(0));
}

} // namespace
} // namespace tl

tl_error *tl_module_methods(const tl_module *module, tl_value *out) noexcept {
  return tl::returning(out,
                       [&] { return tl::release(c10::IValue(tl::method_names(*TL_DEREF(module).module.type()))); });
}

tl_error *tl_module_schema(const tl_module *module, const char *method, tl_schema **out) noexcept {
  return tl::returning(
      out, [&] { return new tl::Schema(tl::find_method(*TL_DEREF(module).module.type(), method).getSchema(), 1); });
}

tl_error *tl_module_call(const tl_module *module, const char *method, const tl_value *arguments, size_t count,
                         tl_value *out) noexcept {
  return tl::returning(
      out, [&] { return tl::release(tl::call_method(TL_DEREF(module).module._ivalue(), method, arguments, count)); });
}

tl_error *tl_object_new(const tl_module *module, const char *name, const tl_value *arguments, size_t count,
                        tl_value *out) noexcept {
  return tl::returning(out, [&] {
    const auto unit = TL_DEREF(module).module._ivalue()->compilation_unit();
    const c10::ClassTypePtr type = unit->get_class(c10::QualifiedName(TL_TEXT(name)));
    if (!type) {
      tl::fail(TL_ERROR_NOT_FOUND, c10::str("the module defines no class \"", name,
                                            "\": write its full name, as in __torch__.model.Input"));
    }
    const tl::Instance made = c10::ivalue::Object::create(c10::StrongTypePtr(unit, type), type->numAttributes());
    tl::call_method(made, "__init__", arguments, count);
    return tl::release(c10::IValue(made));
  });
}

tl_error *tl_object_call(const tl_object *object, const char *method, const tl_value *arguments, size_t count,
                         tl_value *out) noexcept {
  return tl::returning(out,
                       [&] { return tl::release(tl::call_method(tl::to_instance(object), method, arguments, count)); });
}

tl_error *tl_object_attribute(const tl_object *object, const char *name, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    const tl::Instance instance = tl::to_instance(object);
    const auto slot = instance->type()->findAttributeSlot(TL_TEXT(name));
    if (!slot) {
      tl::fail(TL_ERROR_NOT_FOUND, c10::str(instance->type()->str(), " has no attribute \"", name, "\""));
    }
    return tl::release(instance->getSlot(*slot));
  });
}
