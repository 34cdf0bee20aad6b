// Makes modules, and reads and changes their state.

#include "module.hpp"
#include "../../private/module.h"

#include <torch/csrc/jit/frontend/error_report.h>
#include <torch/csrc/jit/serialization/import.h>

#include <sstream>

namespace tl {
namespace {

// libtorch reads a flatbuffer only from a stream, and leaves its tensors on the CPU.
torch::jit::Module load_flatbuffer(const Source &source, c10::optional<c10::Device> device) {
  std::istringstream stream(source.text(0, source.size()));
  torch::jit::Module module = torch::jit::load(stream, device);
  if (device && !device->is_cpu()) {
    module.to(*device);
  }
  return module;
}

tl_module *load(const std::shared_ptr<Source> &source, bool is_flatbuffer, tl_device where) {
  require_group("jit");
  c10::optional<c10::Device> device;
  if (where.kind != TL_DEVICE_AS_SAVED) {
    device = to_usable_device(where);
  }
  try {
    return new tl_module{is_flatbuffer ? load_flatbuffer(*source, device) : torch::jit::load(source, device)};
  } catch (const c10::OutOfMemoryError &) {
    throw;
  } catch (const std::exception &error) {
    fail_model(source->name(), error);
  }
}

// A saved module has the names of its tensors in string literals, which libtorch writes without escapes.
std::string tensor_name(std::string name) {
  const auto is_unsafe = [](uint8_t letter) { return letter < ' ' || letter == '"' || letter == '\\'; };
  if (name.empty() || std::any_of(name.begin(), name.end(), is_unsafe)) {
    fail(TL_ERROR_VALUE, "\"" + name + "\" cannot name a tensor: use no quote, backslash or control character");
  }
  return name;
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

template <class Named> tl_value dict_of(const Named &tensors) {
  c10::Dict<std::string, at::Tensor> dict;
  for (const auto &named : tensors) {
    dict.insert(named.name, named.value);
  }
  return release(c10::IValue(dict));
}

} // namespace

std::string identifier(std::string name) {
  const char *letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  if (name.empty() || name.find_first_not_of(letters) != name.npos || (name[0] >= '0' && name[0] <= '9')) {
    fail(TL_ERROR_VALUE, "\"" + name + "\" cannot be a name in TorchScript: use letters, digits and _");
  }
  return name;
}

} // namespace tl

tl_error *tl_private_module_load(const char *path, bool is_flatbuffer, tl_device device, tl_module **out) noexcept {
  return tl::returning(out,
                       [&] { return tl::load(std::make_shared<tl::Source>(&TL_DEREF(path)), is_flatbuffer, device); });
}

tl_error *tl_private_module_from_bytes(const void *data, size_t length, bool is_flatbuffer, tl_device device,
                                       tl_module **out) noexcept {
  return tl::returning(out,
                       [&] { return tl::load(std::make_shared<tl::Source>(data, length), is_flatbuffer, device); });
}

tl_error *tl_module_new(const char *name, tl_module **out) noexcept {
  return tl::returning(out, [&] {
    tl::require_group("jit");
    const std::string whole = TL_TEXT(name);
    for (size_t start = 0, end = 0; end != whole.npos; start = end + 1) {
      end = whole.find('.', start);
      tl::identifier(whole.substr(start, end - start));
    }
    torch::jit::Module module{c10::QualifiedName(whole)};
    module.register_attribute("training", c10::BoolType::get(), true);
    return new tl_module{module};
  });
}

tl_error *tl_module_add_tensor(tl_module *module, const char *name, const tl_tensor *tensor, bool is_buffer) noexcept {
  return tl::guarded([&] {
    TL_DEREF(module).module.register_parameter(tl::tensor_name(TL_TEXT(name)), *TL_BORROW(tensor), is_buffer);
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

tl_error *tl_module_convert(tl_module *module, tl_device device, tl_dtype dtype) noexcept {
  return tl::guarded([&] { TL_DEREF(module).module.to(tl::to_usable_device(device), tl::to_plain_dtype(dtype)); });
}

void tl_module_free(tl_module *module) noexcept { delete module; }
