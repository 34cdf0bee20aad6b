#include "mode.hpp"

#include <ATen/Parallel.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

namespace tl {
namespace {

template <class Guard> struct GuardMode final : tl_mode {
  explicit GuardMode(bool enabled) : guard(enabled) {}
  Guard guard;
};

// Limits a thread count, because OpenMP ends the process when it cannot start a thread.
int32_t thread_count(int32_t count) {
  if (count < 1 || count > 1024) {
    fail(TL_ERROR_VALUE, std::to_string(count) + " is not a number of threads: use 1 to 1024");
  }
  return count;
}

std::atomic<int32_t> wanted_threads{0};

// OpenMP and MKL keep a count for each thread. libtorch sets it only once, and only in the first loop of its own.
void follow() noexcept {
  static thread_local int32_t applied = 0;
  if (const int32_t wanted = wanted_threads.load(std::memory_order_relaxed); wanted != applied) {
    applied = wanted;
    tl_error_free(caught(at::init_num_threads));
  }
}

} // namespace
} // namespace tl

tl_error *tl_mode_grad(bool enabled, tl_mode **out) noexcept {
  return tl::returning(out, [&] { return new tl::GuardMode<c10::AutoGradMode>(enabled); });
}

tl_error *tl_mode_inference(bool enabled, tl_mode **out) noexcept {
  return tl::returning(out, [&] { return new tl::GuardMode<c10::InferenceMode>(enabled); });
}

void tl_mode_free(tl_mode *mode) noexcept { delete mode; }

tl_error *tl_mode_set_grad(bool enabled) noexcept {
  return tl::caught([&] { c10::GradMode::set_enabled(enabled); });
}

tl_error *tl_mode_is_grad(bool *out) noexcept { return tl::reading(out, c10::GradMode::is_enabled); }

tl_error *tl_mode_is_inference(bool *out) noexcept { return tl::reading(out, c10::InferenceMode::is_enabled); }

tl_error *tl_threads(int32_t *out) noexcept { return tl::returning(out, at::get_num_threads); }

tl_error *tl_set_threads(int32_t count) noexcept {
  return tl::guarded([&] {
    at::set_num_threads(tl::thread_count(count));
    tl::wanted_threads = count;
    tl::follow_thread_count = tl::follow;
  });
}

tl_error *tl_interop_threads(int32_t *out) noexcept {
  return tl::returning(out, [] { return int32_t(at::get_num_interop_threads()); });
}

tl_error *tl_set_interop_threads(int32_t count) noexcept {
  return tl::guarded([&] { at::set_num_interop_threads(tl::thread_count(count)); });
}
