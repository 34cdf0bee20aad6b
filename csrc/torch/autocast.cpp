// Autocast, which belongs to the feature `tensors`. It is a separate part because it refers to a registrar, which a
// static link must not pull in unless the program uses autocast.

#include "tensors/mode.hpp"

#include <c10/core/ScalarType.h>

// These are declared by hand: their header includes all of ATen, which would take five times as long to compile.
namespace at::autocast {
TORCH_API void clear_cache();
TORCH_API int increment_nesting();
TORCH_API int decrement_nesting();
#if TL_TORCH_AT_LEAST(2, 4)
TORCH_API bool is_autocast_enabled(c10::DeviceType type);
TORCH_API void set_autocast_enabled(c10::DeviceType type, bool enabled);
TORCH_API c10::ScalarType get_autocast_dtype(c10::DeviceType type);
TORCH_API void set_autocast_dtype(c10::DeviceType type, c10::ScalarType dtype);
#else
TORCH_API bool is_enabled();
TORCH_API void set_enabled(bool enabled);
TORCH_API c10::ScalarType get_autocast_gpu_dtype();
TORCH_API void set_autocast_gpu_dtype(c10::ScalarType dtype);
TORCH_API bool is_cpu_enabled();
TORCH_API void set_cpu_enabled(bool enabled);
TORCH_API c10::ScalarType get_autocast_cpu_dtype();
TORCH_API void set_autocast_cpu_dtype(c10::ScalarType dtype);
#endif
} // namespace at::autocast

namespace tl {
namespace {

namespace cast = at::autocast;

struct Autocast {
  bool enabled;
  c10::ScalarType dtype;
};

#if TL_TORCH_AT_LEAST(2, 4)
Autocast get(c10::DeviceType type) { return {cast::is_autocast_enabled(type), cast::get_autocast_dtype(type)}; }

void set(c10::DeviceType type, Autocast state) {
  cast::set_autocast_enabled(type, state.enabled);
  cast::set_autocast_dtype(type, state.dtype);
}
#else
Autocast get(c10::DeviceType type) {
  if (type != c10::kCPU && type != c10::kCUDA) {
    fail_too_old("autocast on " + c10::DeviceTypeName(type), "2.4");
  }
  return type == c10::kCPU ? Autocast{cast::is_cpu_enabled(), cast::get_autocast_cpu_dtype()}
                           : Autocast{cast::is_enabled(), cast::get_autocast_gpu_dtype()};
}

void set(c10::DeviceType type, Autocast state) {
  (type == c10::kCPU ? cast::set_autocast_cpu_dtype : cast::set_autocast_gpu_dtype)(state.dtype);
  (type == c10::kCPU ? cast::set_cpu_enabled : cast::set_enabled)(state.enabled);
}
#endif

class AutocastMode final : public tl_mode {
public:
  AutocastMode(c10::DeviceType type, Autocast state) : type_(type), earlier_(get(type)) {
    set(type, state);
    cast::increment_nesting();
  }
  ~AutocastMode() override {
    // The cache holds cast copies of weights, which go stale once the weights are updated.
    if (cast::decrement_nesting() == 0) {
      cast::clear_cache();
    }
    set(type_, earlier_);
  }

private:
  c10::DeviceType type_;
  Autocast earlier_;
};

} // namespace
} // namespace tl

tl_error *tl_mode_autocast(tl_device_type kind, tl_dtype dtype, bool enabled, tl_mode **out) noexcept {
  return tl::returning(out, [&] {
    tl::require_group("autocast");
    if (dtype != TL_DTYPE_FLOAT16 && dtype != TL_DTYPE_BFLOAT16) {
      tl::fail(TL_ERROR_TYPE, "autocast takes float16 or bfloat16, not the dtype " + std::to_string(dtype));
    }
    return new tl::AutocastMode(tl::to_usable_device({kind, -1}).type(), {enabled, c10::ScalarType(dtype)});
  });
}

tl_error *tl_mode_set_autocast(tl_device_type kind, bool enabled) noexcept {
  return tl::guarded([&] {
    if (enabled) {
      tl::require_group("autocast");
    }
    const c10::DeviceType type = tl::to_device({kind, -1}).type();
    tl::set(type, {enabled, tl::get(type).dtype});
  });
}

tl_error *tl_autocast_nest(bool enters, int32_t *out) noexcept {
  return tl::returning(out, enters ? tl::cast::increment_nesting : tl::cast::decrement_nesting);
}

tl_error *tl_autocast_clear_cache() noexcept { return tl::guarded(tl::cast::clear_cache); }

tl_error *tl_mode_is_autocast(tl_device_type kind, bool *out) noexcept {
  return tl::returning(out, [&] { return tl::get(tl::to_device({kind, -1}).type()).enabled; });
}
