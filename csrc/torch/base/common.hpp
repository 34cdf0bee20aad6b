// What every file of the shim uses: the barrier against exceptions, and argument checks.

#pragma once

#include "../../include/tensorlink/torch.h"

#include <c10/core/Device.h>
#include <c10/util/Exception.h>
#include <torch/version.h>

#include <atomic>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#define TL_TORCH_AT_LEAST(major, minor) (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major)*100 + (minor))

namespace tl {

// An error that the shim itself finds. Autograd's engine carries only a std::exception between threads.
struct Failure : std::exception {
  Failure(tl_error_code kind, std::string message, std::string trace = {})
      : kind(kind), message(std::move(message)), trace(std::move(trace)) {}
  const char *what() const noexcept override { return message.c_str(); }

  tl_error_code kind;
  std::string message;
  std::string trace;
};

[[noreturn]] void fail(tl_error_code kind, std::string message);

// Fails because `what` needs libtorch `release`.
[[noreturn]] void fail_too_old(const std::string &what, const char *release);

// Turns the exception that is being handled into an owned error. `subject` is the operator that was called, if known.
tl_error *current_error(const char *subject = "") noexcept;

// Runs the body of an exported function that only reads a field.
template <class Body> tl_error *caught(Body &&body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

#if TL_TORCH_AT_LEAST(2, 0)
namespace warnings = c10::WarningUtils;
#else
namespace warnings = c10::Warning;
#endif

// Where warnings go; null leaves them to libtorch.
extern std::atomic<c10::WarningHandler *> warning_handler;

// libtorch has one handler for each thread, so each call installs ours for as long as it runs.
class WarningScope {
public:
  WarningScope() {
    if (c10::WarningHandler *handler = warning_handler.load(std::memory_order_acquire)) {
      earlier_ = warnings::get_warning_handler();
      warnings::set_warning_handler(handler);
    }
  }
  WarningScope(const WarningScope &) = delete;
  WarningScope &operator=(const WarningScope &) = delete;
  ~WarningScope() {
    if (earlier_ != nullptr) {
      warnings::set_warning_handler(earlier_);
    }
  }

private:
  c10::WarningHandler *earlier_ = nullptr;
};

// Runs the body of any other exported function.
template <class Body> tl_error *guarded(Body &&body) noexcept {
  const WarningScope scope;
  return caught(body);
}

[[noreturn]] void fail_null(const char *name);

template <class T> T &deref(T *pointer, const char *name) {
  if (pointer == nullptr) {
    fail_null(name);
  }
  return *pointer;
}

// What an argument points to, or an error that names it.
#define TL_DEREF(pointer) ::tl::deref(pointer, #pointer)

// Runs a body whose value goes to `out`. Null is refused first, so that no result is ever leaked.
template <class T, class Body> tl_error *returning(T *out, Body &&body) noexcept {
  return guarded([&] {
    T &result = TL_DEREF(out);
    result = body();
  });
}

// The same for a body that only reads a field.
template <class T, class Body> tl_error *reading(T *out, Body &&body) noexcept {
  return caught([&] {
    T &result = TL_DEREF(out);
    result = body();
  });
}

// An argument that is an array, which may be null if it is empty.
template <class T> T *array(T *pointer, size_t count, const char *name) {
  return count == 0 ? pointer : &deref(pointer, name);
}

#define TL_ARRAY(pointer, count) ::tl::array(pointer, count, #pointer)

// `result = a * b + c` for numbers that are not negative; false if that overflows.
inline bool multiply_add(int64_t a, int64_t b, int64_t c, int64_t &result) {
#ifdef __GNUC__
  return !__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result);
#else
  return (a == 0 || b <= (INT64_MAX - c) / a) && (result = a * b + c, true);
#endif
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// The text between `before` and the next of the characters `ends`; empty if `before` is not there.
std::string text_after(std::string_view text, std::string_view before, std::string_view ends);

tl_string *new_string(std::string text);

bool is_static();

// Whether this is a static link without that group of registrars.
bool lacks_group(const char *group);

// Fails, naming the group, if it lacks.
void require_group(const char *group);

// The lacking group that the name of an operator or dispatch key in `text` points to; or null.
const char *lacking_group_in(const std::string &text);

// The last lines of a message on a lacking group.
std::string group_advice(const char *group);

c10::Device to_device(tl_device device);
tl_device from_device(c10::Device device);

// The same as to_device, and fails with the exact cause unless the device is there.
c10::Device to_usable_device(tl_device device);

// The name of a device type, as in "cuda:1". Fails for a number that is none.
const char *device_type_name(tl_device_type kind);

// How many devices of a type are usable; 0 unless it is registered.
int32_t usable_devices(tl_device_type kind);

} // namespace tl
