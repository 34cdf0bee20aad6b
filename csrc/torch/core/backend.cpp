// Reports separately whether a backend is installed, registered and usable.

#include "../base/common.hpp"
#include "../base/loaded.hpp"

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#if TL_TORCH_AT_LEAST(2, 0)
#include <ATen/detail/MPSHooksInterface.h>
#endif
#if TL_TORCH_AT_LEAST(2, 1)
#include <ATen/detail/XPUHooksInterface.h>
#endif

#include <algorithm>
#include <atomic>

namespace tl {
namespace {

std::string loaded_version() {
  std::string version = loaded_option("TORCH_VERSION");
  if (version.empty()) {
    fail(TL_ERROR_UNSUPPORTED, "the loaded libtorch does not state its version");
  }
  return version;
}

// Returns whether the libtorch that is loaded has a backend's library, which the one of the build need not have had.
bool has_library(tl_device_type kind) {
  const auto has = [](const std::string &name) { return os::facts(loaded_folder() + os::library_file(name)); };
  return !is_static() &&
         (has(std::string("torch_") + device_type_name(kind)) || (kind == TL_DEVICE_CUDA && has("torch_hip")));
}

bool has_kernels(tl_device_type kind) {
  // Every backend has this operator, and none gets it from a fallback.
  const auto empty = c10::Dispatcher::singleton().findSchema({"aten::empty", "memory_format"});
  using Key = c10::DispatchKey;
  const Key key = kind == TL_DEVICE_CUDA     ? Key::CUDA
                  : kind == TL_DEVICE_MPS    ? Key::MPS
                  : kind == TL_DEVICE_XPU    ? Key::XPU
                  : kind == TL_DEVICE_VULKAN ? Key::Vulkan
                  : kind == TL_DEVICE_META   ? Key::Meta
                                             : Key::CPU;
  return empty && empty->hasKernelForDispatchKey(key);
}

// Reads the registries directly: getCUDAHooks and the like would permanently cache a placeholder for missing hooks.
void read_hooks(tl_device_type kind, tl_backend_status &status) {
  const auto read = [&](auto *registry, const char *name) {
    status.has_hooks = true;
    status.hooks = registry->Has(name);
  };
  if (kind == TL_DEVICE_CUDA) {
    read(at::CUDAHooksRegistry(), "CUDAHooks");
#if TL_TORCH_AT_LEAST(2, 0)
  } else if (kind == TL_DEVICE_MPS) {
    read(at::MPSHooksRegistry(), "MPSHooks");
#endif
#if TL_TORCH_AT_LEAST(2, 1)
  } else if (kind == TL_DEVICE_XPU) {
    read(at::XPUHooksRegistry(), "XPUHooks");
#endif
  }
}

tl_backend_status registration(tl_device_type kind) {
  const c10::DeviceType type = to_device({kind, -1}).type();
  tl_backend_status status{};
  status.guard = c10::impl::hasDeviceGuardImpl(type);
  status.kernels = has_kernels(kind);
  read_hooks(kind, status);
  status.registered = status.guard && status.kernels && (status.hooks || !status.has_hooks);
  // Meta and Vulkan have no library of their own, so the build cannot detect them.
  status.installed = (built.installed >> kind & 1) || kind == TL_DEVICE_META ||
                     (kind == TL_DEVICE_VULKAN && status.kernels) || has_library(kind);
  return status;
}

// Registration is permanent, so a positive answer is cached, and later calls avoid the dispatcher's lock.
bool is_registered(tl_device_type kind) {
  static std::atomic<uint32_t> known{0};
  device_type_name(kind);
  if (!(known.load(std::memory_order_relaxed) >> kind & 1) && registration(kind).registered) {
    known |= 1u << kind;
  }
  return known.load(std::memory_order_relaxed) >> kind & 1;
}

std::string title(tl_device_type kind) {
  return kind == TL_DEVICE_META || kind == TL_DEVICE_VULKAN ? device_type_name(kind)
                                                            : c10::DeviceTypeName(c10::DeviceType(kind));
}

[[noreturn]] void fail_backend(tl_error_code code, const std::string &cause, const std::string &help) {
  fail(code, cause + "\n  library: " + loaded_path() + " (" + loaded_version() + ")\n  help:    " + help);
}

void require_registered(tl_device_type kind) {
  if (is_registered(kind)) {
    return;
  }
  const tl_backend_status status = registration(kind);
  const std::string backend = title(kind);
  if (built.is_loaded && !(built.linked >> kind & 1) && kind != TL_DEVICE_META) {
    const char *help = kind == TL_DEVICE_CUDA
                           ? "have a CUDA build installed, and ask the loader for CUDA at its first call"
                           : "link a libtorch that has it, with the feature `torch`";
    if (status.installed) {
      fail_backend(TL_ERROR_BACKEND_NOT_REGISTERED, backend + " is installed, but was not loaded", help);
    }
    fail_backend(TL_ERROR_BACKEND_NOT_INSTALLED,
                 backend + " is not installed: this libtorch is a " + built.variant + " build", help);
  }
  if (!(built.installed >> kind & 1) && has_library(kind)) {
    // Cargo compares modification times, so it does not rebuild when an install is replaced by files with older times.
    fail_backend(TL_ERROR_BACKEND_NOT_REGISTERED,
                 backend + " was added to the install after this program was built against " + built.version + "+" +
                     built.variant,
                 "run `cargo clean -p tensorlink-sys`, with --release if you use that, and build again");
  }
  if (!status.installed) {
    const bool cpu_only = built.installed == 1u << TL_DEVICE_CPU;
    fail_backend(TL_ERROR_BACKEND_NOT_INSTALLED,
                 backend + " is not installed: this libtorch is a " + (cpu_only ? "CPU-only" : built.variant) +
                     " build",
                 "install a libtorch that has " + backend + ", set LIBTORCH to it, and build again");
  }
  if (kind == TL_DEVICE_META && lacks_group("meta")) {
    fail_backend(TL_ERROR_BACKEND_NOT_REGISTERED,
                 "meta is installed, but was not linked: TENSORLINK_STATIC_KEEP left it out",
                 "add meta to TENSORLINK_STATIC_KEEP, and build again");
  }
  if (!(built.linked >> kind & 1) && kind != TL_DEVICE_META) {
    fail_backend(TL_ERROR_BACKEND_NOT_REGISTERED,
                 backend + " is installed, but was not linked: TENSORLINK_BACKENDS left it out",
                 std::string("unset TENSORLINK_BACKENDS or add ") + device_type_name(kind) + " to it, and build again");
  }
  const std::string absent = std::string(status.guard ? "" : ", its guard") +
                             (status.hooks || !status.has_hooks ? "" : ", its hooks") +
                             (status.kernels ? "" : ", its kernels");
  fail_backend(TL_ERROR_BACKEND_NOT_REGISTERED,
               backend + " is installed, but is not registered; missing:" + absent.substr(1),
               std::string("run with the libtorch in ") + built.lib_dir + ", and link it through tensorlink-sys alone");
}

// Returns why no device is usable, as the first sentence of libtorch's own error.
std::string no_device_reason(tl_device_type kind) {
  try {
    const c10::Device device(c10::DeviceType(kind), 0);
    if (kind == TL_DEVICE_CUDA) {
      // Initialization looks for the driver first, so its error tells a missing driver from a missing device.
      // The call must take the context's lock: the hooks' own init corrupts the heap when two threads run it.
#if TL_TORCH_AT_LEAST(2, 6)
      at::globalContext().lazyInitDevice(device.type());
#else
      at::globalContext().lazyInitCUDA();
#endif
    }
    c10::impl::getDeviceGuardImpl(device.type())->getDevice();
  } catch (const c10::Error &error) {
    const std::string message = error.what_without_backtrace();
    return message.substr(0, std::min(message.find(". "), message.find('\n')));
  }
  return "no device was found";
}

int32_t present_devices(tl_device_type kind) {
  return is_registered(kind) ? c10::impl::getDeviceGuardImpl(c10::DeviceType(kind))->deviceCount() : 0;
}

void require_kernels(int32_t index, int32_t count) {
  if (const std::optional<GpuProblem> &problem = gpu_problems(count).at(size_t(index))) {
    fail_backend(TL_ERROR_BACKEND_NOT_USABLE, "CUDA is registered, but not usable: " + problem->cause, problem->help);
  }
}

int32_t require_usable(tl_device_type kind) {
  require_registered(kind);
  const int32_t count = usable_devices(kind);
  if (count == 0) {
    if (const int32_t present = present_devices(kind)) {
      require_kernels(0, present);
    }
    fail_backend(TL_ERROR_BACKEND_NOT_USABLE, title(kind) + " is registered, but not usable: " + no_device_reason(kind),
                 "the program is linked right; check the GPU, its driver, and that this process may see them");
  }
  return count;
}

} // namespace

int32_t usable_devices(tl_device_type kind) {
  const int32_t count = present_devices(kind);
  if (kind != TL_DEVICE_CUDA || count == 0) {
    return count;
  }
  const auto &gpus = gpu_problems(count);
  return std::all_of(gpus.begin(), gpus.end(), [](const auto &problem) { return problem.has_value(); }) ? 0 : count;
}

c10::Device to_usable_device(tl_device device) {
  const c10::Device result = to_device(device);
  const int32_t count = require_usable(device.kind);
  if (device.index >= count && device.kind != TL_DEVICE_META) {
    fail(TL_ERROR_INDEX, "there is no device " + result.str() + ": this machine has " + std::to_string(count));
  }
  if (device.kind == TL_DEVICE_CUDA && device.index >= 0) {
    require_kernels(device.index, count);
  }
  return result;
}

} // namespace tl

const char *tl_built_version() noexcept { return tl::built.version; }

const char *tl_built_variant() noexcept { return tl::built.variant; }

const char *tl_built_lib_dir() noexcept { return tl::built.lib_dir; }

const char *tl_built_static_groups() noexcept { return tl::built.static_groups; }

const char *tl_built_static_operators() noexcept { return tl::built.static_operators; }

tl_error *tl::refused() noexcept {
  return caught([] { fail(TL_ERROR_UNSUPPORTED, built.refusal); });
}

tl_error *tl_loaded_version(tl_string **out) noexcept {
  return tl::returning(out, [] { return tl::new_string(tl::loaded_version()); });
}

tl_error *tl_loaded_path(tl_string **out) noexcept {
  return tl::returning(out, [] { return tl::new_string(tl::loaded_path()); });
}

tl_error *tl_missing_files(tl_string **out) noexcept {
  return tl::returning(out, [] {
    std::string lines;
    for (const char *const *line = tl::built.lacks; *line != nullptr; ++line) {
      lines.append(*line).push_back('\n');
    }
    return tl::new_string(lines);
  });
}

tl_error *tl_backend_query(tl_device_type kind, tl_backend_status *out) noexcept {
  return tl::returning(out, [&] {
    tl_backend_status status = tl::registration(kind);
    status.device_count = tl::usable_devices(kind);
    status.usable = status.device_count > 0;
    return status;
  });
}

tl_error *tl_backend_require_registered(tl_device_type kind) noexcept {
  return tl::guarded([&] { tl::require_registered(kind); });
}

tl_error *tl_backend_require_usable(tl_device_type kind) noexcept {
  return tl::guarded([&] { tl::require_usable(kind); });
}
