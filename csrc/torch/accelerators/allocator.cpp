// The memory of accelerators, and libtorch's caching allocator.

#include "../tensors/driver.hpp"
#include "accelerators.hpp"

#include <c10/core/DeviceGuard.h>
#if TL_TORCH_AT_LEAST(2, 9)
#include <c10/core/CachingDeviceAllocator.h>
#endif
#if TL_TORCH_AT_LEAST(2, 10)
#include <c10/core/AllocatorConfig.h>
#endif

namespace tl {
namespace {

// Calls `body` with a device's caching allocator and its index.
template <class Body> void with_allocator(tl_device where, [[maybe_unused]] Body &&body) {
  [[maybe_unused]] const c10::Device device = accelerator(where, "caching allocator");
#if TL_TORCH_AT_LEAST(2, 9)
  body(*c10::getDeviceAllocator(device.type()), device.index());
#else
  fail_too_old("access to the caching allocator", "2.9");
#endif
}

std::string allocator_settings() {
#if TL_TORCH_AT_LEAST(2, 10)
  return c10::CachingAllocator::AcceleratorAllocatorConfig::last_allocator_settings();
#else
  fail_too_old("access to the allocator's settings", "2.10");
#endif
}

// libtorch applies a text piece by piece, so the earlier settings are restored if it refuses one.
void configure_allocator([[maybe_unused]] const std::string &settings) {
  [[maybe_unused]] const std::string earlier = allocator_settings();
#if TL_TORCH_AT_LEAST(2, 10)
  try {
    c10::CachingAllocator::setAllocatorSettings(settings);
  } catch (const std::exception &error) {
    c10::CachingAllocator::setAllocatorSettings(earlier);
    const auto *own = dynamic_cast<const c10::Error *>(&error);
    fail(TL_ERROR_VALUE,
         c10::str("the allocator refuses \"", settings, "\": ", own ? own->what_without_backtrace() : error.what()));
  }
#endif
}

} // namespace
} // namespace tl

tl_error *tl_memory_query(tl_device device, tl_memory_stats *out) noexcept {
  return tl::returning(out, [&] {
    tl_memory_stats result{};
    tl::with_allocator(device, [&](auto &allocator, auto index) {
      const auto stats = allocator.getDeviceStats(index);
      // Entry 0 is the total over all pools.
      result = {stats.allocated_bytes[0].current, stats.allocated_bytes[0].peak, stats.reserved_bytes[0].current,
                stats.reserved_bytes[0].peak,     stats.allocation[0].current,   stats.num_ooms};
    });
    return result;
  });
}

tl_error *tl_memory_reset_peak(tl_device device) noexcept {
  return tl::guarded(
      [&] { tl::with_allocator(device, [](auto &allocator, auto index) { allocator.resetPeakStats(index); }); });
}

tl_error *tl_memory_empty_cache(tl_device_type kind) noexcept {
  return tl::guarded([&] { tl::with_allocator({kind, -1}, [](auto &allocator, auto) { allocator.emptyCache(); }); });
}

tl_error *tl_memory_available(tl_device where, tl_memory_info *out) noexcept {
  return tl::returning(out, [&]() -> tl_memory_info {
    const c10::Device device = tl::accelerator(where, "memory of its own");
    if (tl::driver::serves(device)) {
      const c10::DeviceGuard guard(device);
      tl::driver::bind_context(device);
      size_t free = 0, total = 0;
      tl::driver::call("cuMemGetInfo_v2", &free, &total);
      return {int64_t(free), int64_t(total)};
    }
#if TL_TORCH_AT_LEAST(2, 10)
    const auto [free, total] = c10::getDeviceAllocator(device.type())->getMemoryInfo(device.index());
    return {int64_t(free), int64_t(total)};
#else
    tl::fail_too_old("the free memory of this device", "2.10");
#endif
  });
}

// libtorch's function for this needs CUDA's headers. The allocator reads the setting once, when it starts.
tl_error *tl_memory_set_limit(double fraction) noexcept {
  return tl::guarded([&] {
    if (!(fraction > 0 && fraction <= 1)) {
      tl::fail(TL_ERROR_VALUE, c10::str(fraction, " is not a share of the memory: use a number above 0, up to 1"));
    }
    tl::to_usable_device({TL_DEVICE_CUDA, -1});
    const std::string earlier = tl::allocator_settings();
#if TL_TORCH_AT_LEAST(2, 10)
    if (c10::getDeviceAllocator(c10::kCUDA)->initialized()) {
      tl::fail(TL_ERROR_VALUE, "the allocator has started, and its limit cannot change: set it before you use a GPU");
    }
#endif
    tl::configure_allocator(c10::str(earlier, earlier.empty() ? "" : ",", "per_process_memory_fraction:", fraction));
  });
}

tl_error *tl_memory_settings(tl_string **out) noexcept {
  return tl::returning(out, [] { return tl::new_string(tl::allocator_settings()); });
}

tl_error *tl_memory_configure(const char *settings) noexcept {
  return tl::guarded([&] { tl::configure_allocator(TL_TEXT(settings)); });
}
