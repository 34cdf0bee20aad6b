// Streams and events.

#include "accelerators.hpp"

#include <c10/core/Event.h>

struct tl_event {
  c10::Event event;
};

namespace tl {
namespace {

// Returns the stream that `ask` picks. The CPU has one stream, which older releases return only from `getStream`.
template <class Ask> tl_stream stream_of(tl_device where, Ask &&ask) {
  const c10::Device device = started(where);
  return from_stream(device.is_cpu() ? guard_of(device).getStream(device) : ask(guard_of(device), device));
}

} // namespace

// As `getStreamFromExternal` does, this takes the handle as the ID. libtorch tells such IDs from those of its own
// streams by their low bits, which are 0 in an aligned address.
c10::Stream native_stream(c10::Device device, uintptr_t handle) {
  constexpr uintptr_t legacy_stream = 1;
  if (!device.is_cuda()) {
    fail(TL_ERROR_NOT_IMPLEMENTED,
         c10::str("only CUDA can use the streams of other libraries, and ", device, " cannot"));
  }
  if (handle <= legacy_stream) {
    return guard_of(device).getDefaultStream(device);
  }
  if (handle % 8 != 0) {
    fail(TL_ERROR_VALUE, c10::str("libtorch cannot use ", handle,
                                  " as a stream: pass the default stream, or one that cudaStreamCreate made"));
  }
  return c10::Stream(c10::Stream::UNSAFE, device, c10::StreamId(handle));
}

void wait_for(c10::Stream stream, c10::Stream other) {
  if (stream.device_type() != other.device_type()) {
    fail(TL_ERROR_VALUE, c10::str("a stream of ", stream.device(), " cannot wait for one of ", other.device()));
  }
  if (stream != other && !stream.device().is_cpu()) {
    c10::Event event(other.device_type());
    event.record(other);
    event.block(stream);
  }
}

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

tl_error *tl_stream_from_native(tl_device device, void *handle, tl_stream *out) noexcept {
  return tl::returning(out, [&] {
    return tl::from_stream(tl::native_stream(tl::started(device), reinterpret_cast<uintptr_t>(handle)));
  });
}

tl_error *tl_stream_wait(tl_stream stream, tl_stream other) noexcept {
  return tl::guarded([&] { tl::wait_for(tl::to_stream(stream), tl::to_stream(other)); });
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
