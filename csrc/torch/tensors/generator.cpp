#include "tensors.hpp"

#include <ATen/Context.h>

#include <mutex>

namespace tl {
namespace {

using GeneratorPointer = c10::intrusive_ptr<c10::GeneratorImpl>;

c10::GeneratorImpl *impl_of(const tl_generator *generator) {
  return reinterpret_cast<c10::GeneratorImpl *>(const_cast<tl_generator *>(generator));
}

template <class Body> auto locked(at::Generator generator, Body &&body) {
  const std::lock_guard<std::mutex> lock(generator.mutex());
  return body(generator);
}

at::Generator default_generator(tl_device device) {
  return at::globalContext().defaultGenerator(to_usable_device(device));
}

void set_seed(const at::Generator &generator, uint64_t seed) {
  locked(generator, [&](at::Generator &held) { held.set_current_seed(seed); });
}

} // namespace

at::Generator to_generator(const tl_generator *generator) {
  return at::Generator(GeneratorPointer::reclaim_copy(&deref(impl_of(generator), "generator")));
}

tl_generator *release(at::Generator generator) {
  return reinterpret_cast<tl_generator *>(generator.unsafeReleaseGeneratorImpl());
}

} // namespace tl

tl_error *tl_manual_seed(uint64_t seed) noexcept {
  return tl::guarded([&] {
    for (const tl_device_type kind : {TL_DEVICE_CPU, TL_DEVICE_CUDA, TL_DEVICE_XPU, TL_DEVICE_MPS}) {
      for (int32_t index = tl::usable_devices(kind) - 1; index >= 0; --index) {
        tl::set_seed(tl::default_generator({kind, index}), seed);
      }
    }
  });
}

tl_error *tl_generator_new(tl_device device, uint64_t seed, tl_generator **out) noexcept {
  return tl::returning(out, [&] {
    at::Generator fresh = tl::locked(tl::default_generator(device), [](at::Generator &held) { return held.clone(); });
    fresh.set_current_seed(seed);
    return tl::release(std::move(fresh));
  });
}

tl_error *tl_generator_default(tl_device device, tl_generator **out) noexcept {
  return tl::returning(out, [&] { return tl::release(tl::default_generator(device)); });
}

tl_error *tl_generator_seed(const tl_generator *generator, uint64_t *out) noexcept {
  return tl::returning(out, [&] {
    return tl::locked(tl::to_generator(generator), [](at::Generator &held) { return held.current_seed(); });
  });
}

tl_error *tl_generator_set_seed(tl_generator *generator, uint64_t seed) noexcept {
  return tl::guarded([&] { tl::set_seed(tl::to_generator(generator), seed); });
}

tl_error *tl_generator_state(const tl_generator *generator, tl_tensor **out) noexcept {
  return tl::returning(out, [&] {
    return tl::release(tl::locked(tl::to_generator(generator), [](at::Generator &held) { return held.get_state(); }));
  });
}

tl_error *tl_generator_set_state(tl_generator *generator, const tl_tensor *state) noexcept {
  return tl::guarded([&] {
    tl::locked(tl::to_generator(generator), [&](at::Generator &held) { held.set_state(*TL_BORROW(state)); });
  });
}

void tl_generator_free(tl_generator *generator) noexcept { tl::GeneratorPointer::reclaim(tl::impl_of(generator)); }
