#include "../../private/module.h"
#include "module.hpp"

#include <torch/csrc/jit/frontend/lexer.h>
#include <torch/csrc/jit/serialization/import.h>

#include <ostream>
#include <sstream>

namespace tl {
namespace {

bool is_keyword(const std::string &name) {
#define TL_SPELLING(token, description, spelling) spelling,
  static constexpr const char *spellings[] = {TC_FORALL_TOKEN_KINDS(TL_SPELLING)};
#undef TL_SPELLING
  return std::isalpha(uint8_t(name[0])) && std::count(std::begin(spellings), std::end(spellings), name) > 0;
}

// Returns a keyword that names the module's class, or one of its attributes or methods. It is empty if there is none.
std::string keyword_in(const c10::ClassType &type) {
  std::vector<std::string> names = type.name()->atoms();
  for (size_t slot = 0; slot < type.numAttributes(); ++slot) {
    names.push_back(type.getAttributeName(slot));
  }
  for (const torch::jit::Function *method : type.methods()) {
    names.push_back(method->name());
  }
  const auto found = std::find_if(names.begin(), names.end(), is_keyword);
  return found == names.end() ? "" : *found;
}

// libtorch saves a name that is a keyword, but in most places cannot load it again. Only a trial can tell where.
void require_loadable(const torch::jit::Module &module) {
  const std::string keyword = keyword_in(*module.type());
  if (keyword.empty()) {
    return;
  }
  std::stringstream trial;
  module.save(trial);
  try {
    torch::jit::load(trial, c10::Device(c10::kCPU));
  } catch (const std::bad_alloc &) {
    throw;
  } catch (const std::exception &) {
    fail(TL_ERROR_VALUE,
         "\"" + keyword + "\" is a keyword of TorchScript, so the file could not be loaded: use another name");
  }
}

class SinkBuffer final : public std::streambuf {
public:
  explicit SinkBuffer(tl_private_sink sink) : sink_(sink) {}

  std::streamsize xsputn(const char *data, std::streamsize length) override {
    sink_.write(sink_.context, data, size_t(length));
    return length;
  }

private:
  tl_private_sink sink_;
};

} // namespace
} // namespace tl

tl_error *tl_private_module_write(const tl_module *module, const tl_entry *extra_files, size_t count,
                                  tl_private_sink sink) noexcept {
  return tl::guarded([&] {
    tl::require_loadable(TL_DEREF(module).module);
    const auto text = [](const tl_value &value) {
      return std::string(tl::elements<char>(value), value.payload.span.length);
    };
    torch::jit::ExtraFilesMap files;
    for (size_t index = 0; index < count; ++index) {
      files[text(extra_files[index].key)] = text(extra_files[index].value);
    }

    tl::SinkBuffer buffer(sink);
    std::ostream stream(&buffer);
    module->module.save(stream, files);
  });
}

tl_error *tl_module_to_bytes(const tl_module *module, tl_string **out) noexcept {
  return tl::returning(out, [&] {
    tl::require_loadable(TL_DEREF(module).module);
    std::ostringstream stream;
    module->module.save(stream);
    return tl::new_string(stream.str());
  });
}
