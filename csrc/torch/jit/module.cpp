#include "module.hpp"

#include <torch/csrc/jit/frontend/error_report.h>
#include <torch/csrc/jit/serialization/import.h>

namespace tl {
namespace {

tl_module *load(const std::shared_ptr<Source> &source, tl_device where) {
  require_group("jit");
  const c10::Device device = to_usable_device(where);
  require_model(*source, TL_MODEL_TORCHSCRIPT);
  try {
    return new tl_module{torch::jit::load(source, device)};
  } catch (const c10::OutOfMemoryError &) {
    throw;
  } catch (const std::exception &error) {
    fail_model(source->name(), error);
  }
}

// Fails unless `name` is a valid identifier, because a saved module stores its names in source code.
std::string identifier(std::string name) {
  const char *letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  if (name.empty() || name.find_first_not_of(letters) != name.npos || (name[0] >= '0' && name[0] <= '9')) {
    fail(TL_ERROR_VALUE, "\"" + name + "\" cannot be a name in TorchScript: use letters, digits and _");
  }
  return name;
}

std::vector<std::string> method_names(const torch::jit::Module &module) {
  std::vector<std::string> names;
  for (const torch::jit::Function *method : module.type()->methods()) {
    names.push_back(method->name());
  }
  return names;
}

// Compiles methods, and removes them on failure: libtorch adds them before it compiles, and does not roll back.
void define(torch::jit::Module &module, const std::string &source) {
  const size_t earlier = module.type()->methods().size();
  try {
    module.define(source);
  } catch (...) {
    while (module.type()->methods().size() > earlier) {
      const c10::QualifiedName name = module.type()->methods().back()->qualname();
      module.type()->unsafeRemoveMethod(name.name());
      module._ivalue()->compilation_unit()->unsafeRemoveMethod(name);
    }
    throw;
  }
}

torch::jit::Function &find_method(const torch::jit::Module &module, const char *method) {
  const std::string name = TL_TEXT(method);
  if (torch::jit::Function *found = module.type()->findMethod(name)) {
    return *found;
  }
  fail(TL_ERROR_NOT_FOUND,
       "the module has no method \"" + name + "\"; it has: " + c10::Join(", ", method_names(module)));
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

template <class Named> tl_value dict_of(const Named &tensors) {
  c10::Dict<std::string, at::Tensor> dict;
  for (const auto &named : tensors) {
    dict.insert(named.name, named.value);
  }
  return release(c10::IValue(dict));
}

} // namespace
} // namespace tl

tl_error *tl_module_load(const char *path, tl_device device, tl_module **out) noexcept {
  return tl::returning(out, [&] { return tl::load(std::make_shared<tl::Source>(&TL_DEREF(path)), device); });
}

tl_error *tl_module_from_bytes(const void *data, size_t length, tl_device device, tl_module **out) noexcept {
  return tl::returning(out, [&] { return tl::load(std::make_shared<tl::Source>(data, length), device); });
}

tl_error *tl_module_new(const char *name, tl_module **out) noexcept {
  return tl::returning(out, [&] {
    tl::require_group("jit");
    torch::jit::Module module{c10::QualifiedName(tl::identifier(TL_TEXT(name)))};
    module.register_attribute("training", c10::BoolType::get(), true);
    return new tl_module{module};
  });
}

tl_error *tl_module_add_tensor(tl_module *module, const char *name, const tl_tensor *tensor, bool is_buffer) noexcept {
  return tl::guarded([&] {
    TL_DEREF(module).module.register_parameter(tl::identifier(TL_TEXT(name)), *TL_BORROW(tensor), is_buffer);
  });
}

tl_error *tl_module_define(tl_module *module, const char *source) noexcept {
  return tl::guarded([&] {
    try {
      tl::define(TL_DEREF(module).module, TL_TEXT(source));
    } catch (const torch::jit::ErrorReport &error) {
      tl::check_registered_in(error.what());
      tl::fail(TL_ERROR_VALUE, std::string("the source does not compile:") + error.what());
    }
  });
}

tl_error *tl_module_methods(const tl_module *module, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::release(c10::IValue(tl::method_names(TL_DEREF(module).module))); });
}

tl_error *tl_module_schema(const tl_module *module, const char *method, tl_schema **out) noexcept {
  return tl::returning(out,
                       [&] { return new tl::Schema(tl::find_method(TL_DEREF(module).module, method).getSchema(), 1); });
}

tl_error *tl_module_call(const tl_module *module, const char *method, const tl_value *arguments, size_t count,
                         tl_value *out) noexcept {
  return tl::returning(out, [&] {
    torch::jit::Function &function = tl::find_method(TL_DEREF(module).module, method);
    std::vector<c10::IValue> stack{module->module._ivalue()};
    tl::push_arguments(function.getSchema(), arguments, count, stack);
    try {
      function.run(stack);
    } catch (const std::exception &error) {
      tl::fail_in_script(error.what());
    }
    return tl::release(stack.at(0));
  });
}

tl_error *tl_module_parameters(const tl_module *module, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::dict_of(TL_DEREF(module).module.named_parameters()); });
}

tl_error *tl_module_buffers(const tl_module *module, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::dict_of(TL_DEREF(module).module.named_buffers()); });
}

tl_error *tl_module_is_training(const tl_module *module, bool *out) noexcept {
  return tl::returning(out, [&] { return TL_DEREF(module).module.attr("training", false).toBool(); });
}

tl_error *tl_module_set_training(tl_module *module, bool training) noexcept {
  return tl::guarded([&] {
    // Freezing removes the `training` attribute, and libtorch's own `train` then fails even for false.
    if (training && !TL_DEREF(module).module.hasattr("training")) {
      tl::fail(TL_ERROR_VALUE, "this module is frozen, and cannot train: save it without torch.jit.freeze");
    }
    for (torch::jit::Module part : TL_DEREF(module).module.modules()) {
      if (part.hasattr("training")) {
        part.setattr("training", training);
      }
    }
  });
}

tl_error *tl_module_to_device(tl_module *module, tl_device device) noexcept {
  return tl::guarded([&] { TL_DEREF(module).module.to(tl::to_usable_device(device)); });
}

void tl_module_free(tl_module *module) noexcept { delete module; }
