// Runs AOTInductor's packages, for the feature `aoti`.

#include "values/values.hpp"

#if TL_TORCH_AT_LEAST(2, 6)

#include "aoti/model.hpp"
#include "aoti/queue.hpp"

#include <c10/core/GradMode.h>

struct tl_package {
  tl_package(const char *path, const tl_package_options &options) : model(path, options), queue(options.runners) {
    for (const auto &[name, weight] : model.signature.weights()) {
      if (!model.has_weights) {
        unset_weights.insert(name);
      }
    }
  }

  tl::aoti::Model model;
  mutable tl::aoti::Queue queue;
  std::set<std::string> unset_weights;
};

namespace tl::aoti {
namespace {

std::vector<at::Tensor> run(const tl_package &package, const std::vector<at::Tensor> &inputs) {
  const Model &model = package.model;
  model.signature.check(inputs, model.device);
  const Queue::Turn turn(package.queue, 1);
  if (!package.unset_weights.empty()) {
    fail(TL_ERROR_VALUE, "the package was exported without its weights, and " + *package.unset_weights.begin() +
                             " is not set\n  help:    set them with tl_package_set_weights");
  }
  // The kernels of every package overwrite the variable that reports a division by zero, even those that never divide.
  // So a package that divides must run alone, and every other one must take a turn to let it.
  static auto *all_packages = new Queue(INT32_MAX);
  const Queue::Turn shared_turn(*all_packages, model.divides_integers ? all_packages->runners : 1);
  const c10::OptionalDeviceGuard guard = model.on_device();
  Run call(model.thread_limits);
  try {
    if (std::vector<at::Tensor> outputs = model.runner->run(inputs); !call.has_failed) {
      return outputs;
    }
  } catch (const std::exception &error) {
    // The package's own checks of its inputs run only if AOTI_RUNTIME_CHECK_INPUTS is set.
    if (contains(error.what(), "input_handles[") || contains(error.what(), "expected inputs")) {
      fail(TL_ERROR_VALUE, "the package's own check refuses the inputs: " + text_after(error.what(), "", "\n"));
    }
    if (contains(error.what(), "ZeroDivisionError")) {
      call.note("an integer is divided by zero");
    }
    if (!call.has_failed) {
      throw;
    }
  }
  fail(contains(call.failure, "index") ? TL_ERROR_INDEX : TL_ERROR_VALUE,
       std::string("the model refused a value in its inputs: ") + call.failure);
}

// Returns a copy of a tensor with the device and the strides that the model's code assumes for a weight.
at::Tensor as_weight(const Model &model, const std::string &name, const at::Tensor &given) {
  const auto known = model.signature.weights().find(name);
  if (known == model.signature.weights().end()) {
    fail(TL_ERROR_NOT_FOUND, "the model has no weight \"" + name + "\" that can be replaced" +
                                 "\n  help:    tl_package_weight_names lists them; Inductor drops unused weights, and "
                                 "compiles the smallest in");
  }
  const Weight &weight = known->second;
  if (given.is_nested() || given.sizes() != weight.sizes || given.scalar_type() != weight.dtype) {
    fail(TL_ERROR_VALUE,
         c10::str("the weight \"", name, "\" is ", weight.dtype ? dtype_name(*weight.dtype) : "of an unknown dtype",
                  " ", c10::IntArrayRef(weight.sizes), ", but got ", dtype_name(given.scalar_type()), " ",
                  given.sizes()));
  }
  check_backed(given);
  const c10::AutoGradMode no_grad(false);
  const auto options = given.options().device(weight.is_on_cpu ? c10::kCPU : model.device);
  return given.new_empty_strided(weight.sizes, weight.strides, options).copy_(given);
}

void set_weights(tl_package &package, const tl_value &weights) {
  const Model &model = package.model;
  if (!model.can_set_weights) {
    fail(TL_ERROR_UNSUPPORTED,
         "weights can be replaced only in a package of PyTorch 2.8 or later, with its .cpp files");
  }
  const c10::IValue dict = to_ivalue(weights, c10::DictType::create(c10::StringType::get(), c10::TensorType::get()));
  std::map<std::string, at::Tensor> copies;
  torch::inductor::TensorConstantMap update;
  for (const auto &entry : dict.toGenericDict()) {
    const std::string &name = entry.key().toStringRef();
    at::Tensor &copy = copies[name] = as_weight(model, name, entry.value().toTensor());
    update[model.signature.weights().at(name).name] = &copy;
  }
  const Queue::Turn turn(package.queue, package.queue.runners);
  const c10::OptionalDeviceGuard guard = model.on_device();
  // A call returns before its kernels on a GPU have read the old weights.
  if (!model.device.is_cpu()) {
    c10::impl::VirtualGuardImpl(model.device.type()).synchronizeDevice(model.device.index());
  }
  model.runner->update_constant_buffer(update, false, false);
  for (const auto &[name, copy] : copies) {
    package.unset_weights.erase(name);
  }
}

} // namespace
} // namespace tl::aoti

tl_error *tl_package_load_with(const char *path, tl_package_options options, tl_package **out) noexcept {
  return tl::returning(out, [&] {
    if (options.runners < 0 || options.runners > 1024) {
      tl::fail(TL_ERROR_VALUE, std::to_string(options.runners) + " is not a number of runners: use 1 to 1024");
    }
    if (options.device_index < -1 || options.device_index > INT8_MAX) {
      tl::fail(TL_ERROR_VALUE, std::to_string(options.device_index) + " is not the index of a device");
    }
    options.runners = std::max(options.runners, 1);
    return new tl_package(&TL_DEREF(path), options);
  });
}

tl_error *tl_package_run(const tl_package *package, tl_tensor *const *inputs, size_t count, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    return tl::release(c10::IValue(tl::aoti::run(TL_DEREF(package), tl::to_tensors(inputs, count, "inputs"))));
  });
}

tl_error *tl_package_weight_names(const tl_package *package, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    std::vector<std::string> names;
    for (const auto &[name, weight] : TL_DEREF(package).model.signature.weights()) {
      names.push_back(name);
    }
    return tl::release(c10::IValue(names));
  });
}

tl_error *tl_package_set_weights(tl_package *package, const tl_value *weights) noexcept {
  return tl::guarded([&] { tl::aoti::set_weights(TL_DEREF(package), TL_DEREF(weights)); });
}

tl_error *tl_package_metadata(const tl_package *package, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    c10::Dict<std::string, std::string> sorted;
    for (const auto &[key, value] : TL_DEREF(package).model.metadata) {
      sorted.insert(key, value);
    }
    return tl::release(c10::IValue(sorted));
  });
}

tl_error *tl_package_call_spec(const tl_package *package, tl_value *out) noexcept {
  return tl::returning(out, [&] { return tl::release(c10::IValue(TL_DEREF(package).model.runner->get_call_spec())); });
}

void tl_package_free(tl_package *package) noexcept { delete package; }

#else

namespace {

tl_error *unsupported() noexcept {
  return tl::caught([] { tl::fail_too_old("an AOTInductor package", "2.6"); });
}

} // namespace

tl_error *tl_package_load_with(const char *, tl_package_options, tl_package **) noexcept { return unsupported(); }

tl_error *tl_package_run(const tl_package *, tl_tensor *const *, size_t, tl_value *) noexcept { return unsupported(); }

tl_error *tl_package_weight_names(const tl_package *, tl_value *) noexcept { return unsupported(); }

tl_error *tl_package_set_weights(tl_package *, const tl_value *) noexcept { return unsupported(); }

tl_error *tl_package_metadata(const tl_package *, tl_value *) noexcept { return unsupported(); }

tl_error *tl_package_call_spec(const tl_package *, tl_value *) noexcept { return unsupported(); }

void tl_package_free(tl_package *) noexcept {}

#endif

tl_error *tl_package_load(const char *path, const char *model, tl_package **out) noexcept {
  return tl_package_load_with(path, {model, nullptr, 1, -1}, out);
}
