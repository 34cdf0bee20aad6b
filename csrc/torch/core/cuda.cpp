// CUDA support. It goes through libtorch's hooks, so that no CUDA header or toolkit is needed.

#include "../base/common.hpp"

#include <ATen/Context.h>
#include <c10/core/DeviceGuard.h>

#include <mutex>

namespace tl {
namespace {

bool has_cuda() { return usable_devices(TL_DEVICE_CUDA) > 0; }

void seed_cuda(int32_t index, uint64_t seed) {
  at::Generator generator = at::globalContext().defaultGenerator(to_device({TL_DEVICE_CUDA, index}));
  const std::lock_guard<std::mutex> lock(generator.mutex());
  generator.set_current_seed(seed);
}

} // namespace
} // namespace tl

tl_error *tl_cuda_device_count(int32_t *out) noexcept {
  return tl::returning(out, [] { return tl::usable_devices(TL_DEVICE_CUDA); });
}

tl_error *tl_cuda_is_available(bool *out) noexcept { return tl::returning(out, tl::has_cuda); }

tl_error *tl_cuda_if_available(tl_device *out) noexcept {
  return tl::returning(out, [] {
    const int32_t count = tl::usable_devices(TL_DEVICE_CUDA);
    for (int32_t index = 0; index < count; ++index) {
      if (!tl::gpu_problems(count)[size_t(index)]) {
        return tl_device{TL_DEVICE_CUDA, index};
      }
    }
    return tl_device{TL_DEVICE_CPU, -1};
  });
}

tl_error *tl_cuda_manual_seed(uint64_t seed) noexcept {
  return tl::guarded([&] {
    if (tl::has_cuda()) {
      tl::seed_cuda(-1, seed);
    }
  });
}

tl_error *tl_cuda_manual_seed_all(uint64_t seed) noexcept {
  return tl::guarded([&] {
    const int32_t count = tl::usable_devices(TL_DEVICE_CUDA);
    for (int32_t index = 0; index < count; ++index) {
      tl::seed_cuda(index, seed);
    }
  });
}

tl_error *tl_cuda_synchronize(int32_t index) noexcept {
  return tl::guarded([&] {
    const c10::DeviceGuard guard(tl::to_usable_device({TL_DEVICE_CUDA, index}));
    at::detail::getCUDAHooks().deviceSynchronize(guard.current_device().index());
  });
}

tl_error *tl_cudnn_is_available(bool *out) noexcept {
  return tl::returning(out, [] { return tl::has_cuda() && at::detail::getCUDAHooks().hasCuDNN(); });
}

tl_error *tl_cudnn_enabled(bool *out) noexcept {
  return tl::returning(out, [] { return at::globalContext().userEnabledCuDNN(); });
}

tl_error *tl_cudnn_set_enabled(bool enabled) noexcept {
  return tl::guarded([&] { at::globalContext().setUserEnabledCuDNN(enabled); });
}

tl_error *tl_cudnn_benchmark(bool *out) noexcept {
  return tl::returning(out, [] { return at::globalContext().benchmarkCuDNN(); });
}

tl_error *tl_cudnn_set_benchmark(bool benchmark) noexcept {
  return tl::guarded([&] { at::globalContext().setBenchmarkCuDNN(benchmark); });
}
