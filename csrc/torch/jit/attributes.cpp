// Reads and replaces the attributes of a module.

#include "module.hpp"

namespace tl {
namespace {

// An attribute's last name, and the module or object that should have it.
struct Attribute {
  c10::intrusive_ptr<c10::ivalue::Object> owner;
  std::string name;
};

[[noreturn]] void fail_attribute(const std::string &name) {
  fail(TL_ERROR_NOT_FOUND,
       "the module has no attribute \"" + name +
           "\"\n  help:    tl_module_attribute_names lists them; tracing and freezing keep only some attributes");
}

Attribute find_attribute(const torch::jit::Module &module, const std::string &dotted) {
  auto owner = module._ivalue();
  size_t start = 0;
  for (size_t end = 0; (end = dotted.find('.', start)) != dotted.npos; start = end + 1) {
    const auto slot = owner->type()->findAttributeSlot(dotted.substr(start, end - start));
    if (!slot || !owner->getSlot(*slot).isObject()) {
      break;
    }
    owner = owner->getSlot(*slot).toObject();
  }
  return {owner, dotted.substr(start)};
}

} // namespace
} // namespace tl

tl_error *tl_module_attribute_names(const tl_module *module, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    std::vector<std::string> names;
    for (const auto &attribute : TL_DEREF(module).module.named_attributes()) {
      if (!attribute.value.isModule()) {
        names.push_back(attribute.name);
      }
    }
    return tl::release(c10::IValue(names));
  });
}

tl_error *tl_module_attribute(const tl_module *module, const char *name, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    const tl::Attribute found = tl::find_attribute(TL_DEREF(module).module, TL_TEXT(name));
    if (const auto slot = found.owner->type()->findAttributeSlot(found.name)) {
      return tl::release(found.owner->getSlot(*slot));
    }
    if (const auto constant = found.owner->type()->findConstant(found.name)) {
      return tl::release(*constant);
    }
    tl::fail_attribute(name);
  });
}

tl_error *tl_module_set_attribute(tl_module *module, const char *name, const tl_value *value) noexcept {
  return tl::guarded([&] {
    const tl::Attribute found = tl::find_attribute(TL_DEREF(module).module, TL_TEXT(name));
    const auto type = found.owner->type();
    if (type->hasConstant(found.name)) {
      tl::fail(TL_ERROR_NOT_FOUND, c10::str("\"", name, "\" is a constant, which the module's code has built in"));
    }
    const auto slot = type->findAttributeSlot(found.name);
    if (!slot) {
      tl::fail_attribute(name);
    }
    const bool may_escape = true;
    const c10::Argument attribute(name, type->getAttribute(*slot));
    try {
      found.owner->setSlot(*slot, tl::to_argument(attribute, TL_DEREF(value), may_escape));
    } catch (const tl::Failure &failure) {
      tl::fail(failure.kind, c10::str("the attribute \"", name, "\": ", failure.message));
    }
  });
}
