#include "base/system.hpp"
#include "values/file.hpp"
#include "values/values.hpp"

#if TL_TORCH_AT_LEAST(2, 6)

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <algorithm>
#include <map>

struct tl_package {
  // No mutex is needed here: the loader's runner has a lock of its own.
  mutable torch::inductor::AOTIModelPackageLoader loader;
};

namespace {

// A compiled model reads out of bounds on inputs of the wrong size or dtype, unless this variable makes it check them.
// A static initializer sets the variable, because setenv is not safe once other threads run.
[[maybe_unused]] const bool checks_inputs = (tl::os::set_default("AOTI_RUNTIME_CHECK_INPUTS", "1"), true);

// A compiled model's input checks assume that every tensor is plain dense memory, so this refuses any other.
void check_plain(const at::Tensor &input) {
  if (input.layout() != c10::kStrided || input.is_nested()) {
    tl::fail(TL_ERROR_VALUE, "a package takes only dense tensors, not " + input.toString());
  }
  tl::plain_data(input);
}

} // namespace

tl_error *tl_package_load(const char *path, const char *model, tl_package **out) noexcept {
  return tl::returning(out, [&] {
    const tl::Source source(&TL_DEREF(path));
    const std::string name = model == nullptr ? "model" : TL_TEXT(model);
    tl::require_model(source, TL_MODEL_AOTI);
    tl::prepare_for_native_code("an AOTInductor package");
    try {
      return new tl_package{torch::inductor::AOTIModelPackageLoader(path, name)};
    } catch (const std::exception &error) {
      tl::fail_model(source, error);
    }
  });
}

tl_error *tl_package_run(const tl_package *package, tl_tensor *const *inputs, size_t count, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    const std::vector<at::Tensor> given = tl::to_tensors(inputs, count, "inputs");
    std::for_each(given.begin(), given.end(), check_plain);
    try {
      return tl::release(c10::IValue(TL_DEREF(package).loader.run(given)));
    } catch (const std::exception &error) {
      const std::string message = error.what();
      if (!tl::contains(message, "input_handles[") && !tl::contains(message, "expected inputs")) {
        throw;
      }
      tl::fail(TL_ERROR_VALUE,
               "the inputs are not those that the package was compiled for: " + message.substr(0, message.find('\n')));
    }
  });
}

tl_error *tl_package_metadata(const tl_package *package, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    const auto metadata = TL_DEREF(package).loader.get_metadata();
    c10::Dict<std::string, std::string> sorted;
    for (const auto &[key, value] : std::map(metadata.begin(), metadata.end())) {
      sorted.insert(key, value);
    }
    return tl::release(c10::IValue(sorted));
  });
}

tl_error *tl_package_call_spec(const tl_package *package, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::release(c10::IValue(TL_DEREF(package).loader.get_call_spec())); });
}

void tl_package_free(tl_package *package) noexcept { delete package; }

#else

namespace {

tl_error *unsupported() noexcept {
  return tl::caught([] { tl::fail_too_old("an AOTInductor package", "2.6"); });
}

} // namespace

tl_error *tl_package_load(const char *, const char *, tl_package **) noexcept { return unsupported(); }

tl_error *tl_package_run(const tl_package *, tl_tensor *const *, size_t, tl_value *) noexcept { return unsupported(); }

tl_error *tl_package_metadata(const tl_package *, tl_value *) noexcept { return unsupported(); }

tl_error *tl_package_call_spec(const tl_package *, tl_value *) noexcept { return unsupported(); }

void tl_package_free(tl_package *) noexcept {}

#endif
