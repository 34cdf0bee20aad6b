// Calls libtorch's runner of a compiled model.

#include "../tensors/capture.hpp"
#include "../tensors/driver.hpp"
#include "../values/file.hpp"
#include "../values/values.hpp"
#include "alias.hpp"
#include "run.hpp"

#if TL_TORCH_AT_LEAST(2, 6)

#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

struct tl_private_runner {
  torch::inductor::AOTIModelContainerRunner &get() { return own ? *own : *loader->get_runner(); }

  // Some releases keep the address of each bound tensor, so these must not move, and must outlive the runner.
  std::unordered_map<std::string, at::Tensor> bound;
  std::unique_ptr<torch::inductor::AOTIModelContainerRunner> own;
  std::unique_ptr<torch::inductor::AOTIModelPackageLoader> loader;
};

namespace tl::aoti {
namespace {

// The compiled code assumes that its GPU is the current device.
std::optional<c10::Device> unless_cpu(tl_device device) {
  return device.kind == TL_DEVICE_CPU ? std::nullopt : std::optional(to_device(device));
}

// Runs `fill` on a new runner. The constants must be normal tensors, whatever mode the loading thread is in.
template <class Fill> tl_private_runner *new_runner(const char *title, Fill fill) {
  const c10::InferenceMode normal(false);
  auto runner = std::make_unique<tl_private_runner>();
  try {
    fill(*runner);
  } catch (const Failure &failure) {
    fail(failure.kind, std::string("cannot load ") + title + ": " + failure.message);
  } catch (const c10::OutOfMemoryError &) {
    throw;
  } catch (const std::exception &error) {
    fail_model(title, error);
  }
  return runner.release();
}

// Later releases have one more parameter, which turns off the runner's locks and events.
template <class Factory> auto create(Factory factory, const tl_private_model &model) {
  const std::string device = model.device.kind == TL_DEVICE_MPS ? "mps" : to_device(model.device).str();
  if constexpr (std::is_invocable_v<Factory, std::string, size_t, std::string, std::string>) {
    if (model.is_capturable) {
      fail_too_old("a package that a graph can capture", "2.8");
    }
    return factory(model.library, model.calls, device, model.folder);
  } else {
    return factory(model.library, model.calls, device, model.folder, model.is_capturable);
  }
}

template <class Loader> void load(std::unique_ptr<Loader> &loader, const char *path, const char *model, size_t calls) {
  if constexpr (std::is_constructible_v<Loader, std::string, std::string, bool, size_t>) {
    loader = std::make_unique<Loader>(path, model, false, calls);
  } else if (calls == 1) {
    loader = std::make_unique<Loader>(path, model);
  } else {
    fail_too_old("more than one runner of such a package", "2.8");
  }
}

} // namespace
} // namespace tl::aoti

tl_error *tl_private_packages_require() noexcept { return nullptr; }

tl_error *tl_private_device_synchronize(tl_device device) noexcept {
  return tl::guarded([&] {
    if (const auto gpu = tl::aoti::unless_cpu(device)) {
      c10::impl::VirtualGuardImpl(gpu->type()).synchronizeDevice(gpu->index());
    }
  });
}

tl_error *tl_private_runner_new(const tl_private_model *model, tl_private_runner **out) noexcept {
  const auto fill = [&](tl_private_runner &runner) {
    const auto &factories = torch::inductor::getAOTIModelRunnerRegistry();
    const auto factory = factories.find(model->device_key);
    if (factory == factories.end()) {
      tl::fail(TL_ERROR_UNSUPPORTED, std::string("this libtorch cannot run packages for ") + model->device_key);
    }
    const c10::OptionalDeviceGuard guard(tl::aoti::unless_cpu(model->device));
    if (model->device.kind == TL_DEVICE_CUDA) {
      tl::driver::bind_context(*guard.current_device());
    }
    runner.own = tl::aoti::create(factory->second, *model);
    if (model->weights != nullptr) {
#if TL_TORCH_AT_LEAST(2, 10)
      runner.own->update_constant_buffer_from_blob(model->weights);
#else
      tl::fail_too_old("a package with its weights in a blob", "2.10");
#endif
    }
  };
  return tl::returning(out, [&] { return tl::aoti::new_runner(model->title, fill); });
}

tl_error *tl_private_runner_load(const char *title, const char *path, const char *model, size_t calls,
                                 int32_t device_index, tl_private_runner **out) noexcept {
  const auto fill = [&](tl_private_runner &runner) {
    // The loader takes the current GPU. Index 0 is also the default for a package that needs none.
    c10::OptionalDeviceGuard guard;
    if (device_index >= 0 && tl::usable_devices(TL_DEVICE_CUDA) > 1) {
      guard.reset_device(tl::to_usable_device({TL_DEVICE_CUDA, device_index}));
    }
    tl::aoti::load(runner.loader, path, model, calls);
  };
  return tl::returning(out, [&] { return tl::aoti::new_runner(title, fill); });
}

tl_error *tl_private_runner_run(tl_private_runner *runner, tl_device device, tl_private_threads threads,
                                tl_tensor *const *inputs, size_t count, tl_value *out) noexcept {
  return tl::returning(out, [&] {
    const c10::OptionalDeviceGuard guard(tl::aoti::unless_cpu(device));
    if (device.kind == TL_DEVICE_CUDA) {
      tl::driver::bind_context(*guard.current_device());
    }
    for (size_t index = 0; tl::Captured::current != nullptr && index < count; ++index) {
      tl::Captured::current->use(*TL_BORROW(inputs[index]));
    }

    tl::aoti::Run call(threads);
    std::vector<at::Tensor> outputs;
    try {
      outputs = runner->get().run(tl::to_tensors(inputs, count, "inputs"));
    } catch (const std::exception &) {
      if (!call.has_failed) {
        throw;
      }
    }
    if (call.has_failed) {
      tl::fail(TL_ERROR_INDEX, call.failure);
    }

    tl_value list{};
    tl_tensor **next = tl::allocate<tl_tensor *>(list, TL_VALUE_TENSOR_LIST, outputs.size());
    for (at::Tensor &output : outputs) {
      *next++ = tl::release_or_null(std::move(output));
    }
    return list;
  });
}

tl_error *tl_private_runner_call_spec(tl_private_runner *runner, tl_string **out) noexcept {
  return tl::returning(out, [&] {
    std::string parts;
    for (const std::string &part : runner->get().get_call_spec()) {
      parts.append(part).push_back('\0');
    }
    return tl::new_string(parts);
  });
}

void tl_private_runner_free(tl_private_runner *runner) noexcept { delete runner; }

#else

tl_error *tl_private_packages_require() noexcept {
  return tl::caught([] { tl::fail_too_old("an AOTInductor package", "2.6"); });
}

tl_error *tl_private_device_synchronize(tl_device) noexcept { return tl_private_packages_require(); }

tl_error *tl_private_runner_new(const tl_private_model *, tl_private_runner **) noexcept {
  return tl_private_packages_require();
}

tl_error *tl_private_runner_load(const char *, const char *, const char *, size_t, int32_t,
                                 tl_private_runner **) noexcept {
  return tl_private_packages_require();
}

tl_error *tl_private_runner_run(tl_private_runner *, tl_device, tl_private_threads, tl_tensor *const *, size_t,
                                tl_value *) noexcept {
  return tl_private_packages_require();
}

tl_error *tl_private_runner_call_spec(tl_private_runner *, tl_string **) noexcept {
  return tl_private_packages_require();
}

void tl_private_runner_free(tl_private_runner *) noexcept {}

#endif

#if TL_TORCH_AT_LEAST(2, 8)

tl_error *tl_private_runner_constants(tl_private_runner *runner, const char *const *names, size_t count,
                                      tl_tensor **out) noexcept {
  return tl::guarded([&] {
    const auto constants = runner->get().extract_constants_map(false);
    for (size_t index = 0; index < count; ++index) {
      const auto found = constants.find(names[index]);
      out[index] = found == constants.end() ? nullptr : tl::release_or_null(found->second);
    }
  });
}

tl_error *tl_private_runner_bind(tl_private_runner *runner, const char *const *names, tl_tensor *const *tensors,
                                 size_t count, bool frees_own) noexcept {
  return tl::guarded([&] {
    torch::inductor::TensorConstantMap update;
    for (size_t index = 0; index < count; ++index) {
      at::Tensor &bound = runner->bound[names[index]];
      bound = *TL_BORROW(tensors[index]);
      // The runner must not keep the caller's memory alive. A packed weight has no storage, and belongs to a runner.
      if (bound.layout() == c10::kStrided) {
        bound = tl::aoti::alias_of(
            bound, [](void *) {}, nullptr);
      }
      update[names[index]] = &bound;
    }

    // A runner has two sets of constants, and can free only the one that it is not using.
    const bool use_inactive = frees_own, validate = false, user_managed = true;
    runner->get().update_constant_buffer(update, use_inactive, validate, user_managed);
    if (frees_own) {
      runner->get().swap_constant_buffer();
      runner->get().free_inactive_constant_buffer();
    }
  });
}

#else

tl_error *tl_private_runner_constants(tl_private_runner *, const char *const *, size_t, tl_tensor **) noexcept {
  return tl::caught([] { tl::fail_too_old("access to the weights of a package", "2.8"); });
}

tl_error *tl_private_runner_bind(tl_private_runner *, const char *const *, tl_tensor *const *, size_t, bool) noexcept {
  return tl_private_runner_constants(nullptr, nullptr, 0, nullptr);
}

#endif
