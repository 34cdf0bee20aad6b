// The feature `accelerators`. It uses libtorch's device-generic interfaces, so that no GPU toolkit is needed.

#include "base/stream.hpp"

#include <ATen/Context.h>
#include <c10/core/Event.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#if TL_TORCH_AT_LEAST(2, 9)
#include <c10/core/CachingDeviceAllocator.h>
#endif

struct tl_event {
  c10::Event event;
};

namespace tl {
namespace {

const c10::impl::DeviceGuardImplInterface &guard_of(c10::Device device) {
  return *c10::impl::getDeviceGuardImpl(device.type());
}

// Checks that a device is usable, initializes its backend, and returns the device with its index filled in.
c10::Device started(tl_device where) {
  const c10::Device device = to_usable_device(where);
  if (device.is_cpu() || device.is_meta()) {
    return device;
  }
#if TL_TORCH_AT_LEAST(2, 6)
  at::globalContext().lazyInitDevice(device.type());
#else
  if (device.is_cuda()) {
    at::globalContext().lazyInitCUDA();
  }
#endif
  return device.has_index() ? device : guard_of(device).getDevice();
}

c10::Device accelerator(tl_device where, const char *what) {
  const c10::Device device = started(where);
  if (device.is_cpu() || device.is_meta()) {
    fail(TL_ERROR_NOT_IMPLEMENTED, c10::str("the device ", device, " has no ", what, ": only accelerators do"));
  }
  return device;
}

// Calls `body` with a device's caching allocator and its index.
template <class Body> void with_allocator(tl_device where, [[maybe_unused]] Body &&body) {
  [[maybe_unused]] const c10::Device device = accelerator(where, "caching allocator");
#if TL_TORCH_AT_LEAST(2, 9)
  body(*c10::getDeviceAllocator(device.type()), device.index());
#else
  fail_too_old("access to the caching allocator", "2.9");
#endif
}

// Returns the stream that `ask` picks. The CPU has one stream, which older releases return only from `getStream`.
template <class Ask> tl_stream stream_of(tl_device where, Ask &&ask) {
  const c10::Device device = started(where);
  return from_stream(device.is_cpu() ? guard_of(device).getStream(device) : ask(guard_of(device), device));
}

} // namespace
} // namespace tl

tl_error *tl_stream_current(tl_device device, tl_stream *out) noexcept {
  return tl::returning(out,
                       [&] { return tl::stream_of(device, [](auto &guard, auto on) { return guard.getStream(on); }); });
}

tl_error *tl_stream_set_current(tl_stream stream) noexcept {
  return tl::guarded([&] { tl::guard_of(tl::started(stream.device)).exchangeStream(tl::to_stream(stream)); });
}

tl_error *tl_stream_default(tl_device device, tl_stream *out) noexcept {
  return tl::returning(
      out, [&] { return tl::stream_of(device, [](auto &guard, auto on) { return guard.getDefaultStream(on); }); });
}

tl_error *tl_stream_from_pool(tl_device device, bool high_priority, tl_stream *out) noexcept {
  return tl::returning(out, [&] {
    return tl::stream_of(device,
                         [&](auto &guard, auto on) { return guard.getStreamFromGlobalPool(on, high_priority); });
  });
}

tl_error *tl_stream_query(tl_stream stream, bool *out) noexcept {
  return tl::returning(out, [&] { return tl::to_stream(stream).query(); });
}

tl_error *tl_stream_synchronize(tl_stream stream) noexcept {
  return tl::guarded([&] { tl::to_stream(stream).synchronize(); });
}

tl_error *tl_stream_native_handle(tl_stream stream, void **out) noexcept {
  return tl::returning(out, [&]() -> void * {
    [[maybe_unused]] const c10::Device device = tl::accelerator(stream.device, "native streams");
#if TL_TORCH_AT_LEAST(2, 11)
    return tl::guard_of(device).getStreamNativeHandle(tl::to_stream(stream));
#else
    tl::fail_too_old("a stream's native handle", "2.11");
#endif
  });
}

tl_error *tl_event_new(tl_device_type kind, bool timing, tl_event **out) noexcept {
  return tl::returning(out, [&] {
    const auto flag = timing ? c10::EventFlag::BACKEND_DEFAULT : c10::EventFlag::PYTORCH_DEFAULT;
    return new tl_event{c10::Event(tl::accelerator({kind, -1}, "events").type(), flag)};
  });
}

tl_error *tl_event_record(tl_event *event, tl_stream stream) noexcept {
  return tl::guarded([&] { TL_DEREF(event).event.record(tl::to_stream(stream)); });
}

tl_error *tl_event_block(const tl_event *event, tl_stream stream) noexcept {
  return tl::guarded([&] { TL_DEREF(event).event.block(tl::to_stream(stream)); });
}

tl_error *tl_event_query(const tl_event *event, bool *out) noexcept {
  return tl::returning(out, [&] { return TL_DEREF(event).event.query(); });
}

tl_error *tl_event_synchronize([[maybe_unused]] const tl_event *event) noexcept {
  return tl::guarded([&] {
#if TL_TORCH_AT_LEAST(2, 4)
    TL_DEREF(event).event.synchronize();
#else
    tl::fail_too_old("waiting for an event", "2.4");
#endif
  });
}

tl_error *tl_event_elapsed([[maybe_unused]] const tl_event *start, [[maybe_unused]] const tl_event *end,
                           double *out) noexcept {
  return tl::returning(out, [&]() -> double {
#if TL_TORCH_AT_LEAST(2, 4)
    return TL_DEREF(start).event.elapsedTime(TL_DEREF(end).event);
#else
    tl::fail_too_old("the time between events", "2.4");
#endif
  });
}

void tl_event_free(tl_event *event) noexcept { delete event; }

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
