// Pinned memory, copies that do not block, and the use of a tensor on another stream.

#include "accelerators.hpp"

namespace tl {
namespace {

// DLPack calls the default stream 1 on NVIDIA's GPUs and 0 on AMD's, and forbids the other number.
int64_t dlpack_default_stream() { return contains(built.variant, "rocm") ? 0 : 1; }

} // namespace
} // namespace tl

tl_error *tl_tensor_pin(const tl_tensor *tensor, tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    tl::check_backed(*source);
    tl::started({TL_DEVICE_CUDA, -1});
    return tl::release(source->pin_memory());
  });
}

tl_error *tl_tensor_is_pinned(const tl_tensor *tensor, bool *out) noexcept {
  return tl::returning(out, [&] {
    const tl::Borrowed source = TL_BORROW(tensor);
    return source->is_cpu() && tl::usable_devices(TL_DEVICE_CUDA) > 0 && source->is_pinned();
  });
}

tl_error *tl_tensor_copy_async(tl_tensor *target, const tl_tensor *source) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed to = TL_BORROW(target), from = TL_BORROW(source);
    tl::check_backed(*to);
    tl::check_backed(*from);
    to->copy_(*from, true);
  });
}

tl_error *tl_tensor_record_stream(const tl_tensor *tensor, tl_stream stream) noexcept {
  return tl::guarded([&] {
    const tl::Borrowed used = TL_BORROW(tensor);
    const c10::Stream user = tl::to_stream(stream);
    if (used->device().type() != user.device_type()) {
      tl::fail(TL_ERROR_VALUE, c10::str("a tensor on ", used->device(), " cannot record a stream of ", user.device()));
    }
    if (!used->is_cpu()) {
      used->record_stream(user);
    }
  });
}

tl_error *tl_dlpack_stream(tl_stream stream, int64_t *out) noexcept {
  void *handle = nullptr;
  if (tl_error *error = tl_stream_native_handle(stream, &handle)) {
    return error;
  }
  return tl::returning(out, [&] { return handle ? reinterpret_cast<int64_t>(handle) : tl::dlpack_default_stream(); });
}

tl_error *tl_dlpack_hand_over(const tl_tensor *tensor, int64_t consumer_stream) noexcept {
  return tl::guarded([&] {
    const c10::Device device = TL_BORROW(tensor)->device();
    if (device.is_cpu() || consumer_stream == -1) {
      return;
    }
    if (consumer_stream < 2 && consumer_stream != tl::dlpack_default_stream()) {
      tl::fail(TL_ERROR_VALUE, c10::str("DLPack has no stream ", consumer_stream, ": the default stream is ",
                                        tl::dlpack_default_stream()));
    }
    tl::wait_for(tl::native_stream(device, uintptr_t(consumer_stream)), tl::guard_of(device).getStream(device));
  });
}
