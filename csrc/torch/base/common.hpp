// Helpers for every file of the shim: the barrier that turns exceptions into errors, and argument checks.

#pragma once

// With this switch of PyTorch's own build, its headers include only the operators that they use, and not thousands.
#define AT_PER_OPERATOR_HEADERS

// c10 includes x86intrin.h only for `__rdtsc`, and g++ spends a tenth of a unit's time on the rest of it.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && __has_include(<x86gprintrin.h>)
#include <x86gprintrin.h>
#define _X86INTRIN_H_INCLUDED
#endif

#include "../../include/tensorlink/torch.h"
#include "built.hpp"

#include <c10/core/Device.h>
#include <c10/util/Exception.h>
#include <torch/version.h>

#include <atomic>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#define TL_TORCH_AT_LEAST(major, minor) (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major)*100 + (minor))

namespace tl {

// An error that the shim detects. It is a std::exception, because autograd carries only those between threads.
struct Failure : std::exception {
  Failure(tl_error_code kind, std::string message, std::string trace = {})
      : kind(kind), message(std::move(message)), trace(std::move(trace)) {}
  const char *what() const noexcept override { return message.c_str(); }

  tl_error_code kind;
  std::string message;
  std::string trace;
};

[[noreturn]] void fail(tl_error_code kind, std::string message);

// Fails with TL_ERROR_UNSUPPORTED, saying that `what` needs libtorch `release` or later.
[[noreturn]] void fail_too_old(const std::string &what, const char *release);

// Turns the exception that is being handled into an owned error. `subject` is the operator that was called, if known.
tl_error *current_error(const char *subject = "") noexcept;

// Runs the body of an exported function, and returns any exception as an error. Installs no warning handler.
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

// The handler that forwards warnings to the user's callback. If it is null, libtorch handles them.
extern std::atomic<c10::WarningHandler *> warning_handler;

// Gives the calling thread the count of `tl_set_threads`. It is null until that function is called.
extern std::atomic<void (*)()> follow_thread_count;

// Applies, for one call, the settings that libtorch keeps for each thread: the warning handler and the thread count.
class CallScope {
public:
  [[gnu::always_inline]] CallScope() {
    if (void (*follow)() = follow_thread_count.load(std::memory_order_acquire)) {
      follow();
    }
    if (c10::WarningHandler *handler = warning_handler.load(std::memory_order_acquire)) {
      earlier_ = warnings::get_warning_handler();
      warnings::set_warning_handler(handler);
    }
  }
  CallScope(const CallScope &) = delete;
  CallScope &operator=(const CallScope &) = delete;
  [[gnu::always_inline]] ~CallScope() {
    if (earlier_ != nullptr) {
      warnings::set_warning_handler(earlier_);
    }
  }

private:
  c10::WarningHandler *earlier_ = nullptr;
};

// Returns `built.refusal` as an owned error.
tl_error *refused() noexcept;

// Works like `caught`, and also forwards warnings. Use it for any body that does more than read a field.
template <class Body> tl_error *guarded(Body &&body) noexcept {
  if (built.refusal != nullptr) {
    return refused();
  }
  const CallScope scope;
  return caught(body);
}

[[noreturn]] void fail_null(const char *name);

template <class T> T &deref(T *pointer, const char *name) {
  if (pointer == nullptr) {
    fail_null(name);
  }
  return *pointer;
}

// Dereferences an argument, or fails with an error that names the argument if it is null.
#define TL_DEREF(pointer) ::tl::deref(pointer, #pointer)

// Runs `body` under `guarded`, and stores its value in `out`. A null `out` fails first, so that no result leaks.
template <class T, class Body> tl_error *returning(T *out, Body &&body) noexcept {
  return guarded([&] {
    T &result = TL_DEREF(out);
    result = body();
  });
}

// Works like `returning` without the warning handler, for a body that only reads a field.
template <class T, class Body> tl_error *reading(T *out, Body &&body) noexcept {
  return caught([&] {
    T &result = TL_DEREF(out);
    result = body();
  });
}

// Checks an array argument, which may be null only if it is empty.
template <class T> T *array(T *pointer, size_t count, const char *name) {
  return count == 0 ? pointer : &deref(pointer, name);
}

#define TL_ARRAY(pointer, count) ::tl::array(pointer, count, #pointer)

// Computes `result = a * b + c` for non-negative numbers. Returns false on overflow.
inline bool multiply_add(int64_t a, int64_t b, int64_t c, int64_t &result) {
#ifdef __GNUC__
  return !__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result);
#else
  return (a == 0 || b <= (INT64_MAX - c) / a) && (result = a * b + c, true);
#endif
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Returns the text between `before` and the next character that is in `ends`, or "" if `before` is not found.
std::string text_after(std::string_view text, std::string_view before, std::string_view ends);

tl_string *new_string(std::string text);

bool is_static();

// Returns whether this is a static link that left out the given group of registrars.
bool lacks_group(const char *group);

// Fails, naming the group, if this is a static link that left it out.
void require_group(const char *group);

// Returns the left-out group that an operator or dispatch key named in `text` belongs to, or null.
const char *lacking_group_in(const std::string &text);

// Returns the closing lines of an error message, which say how to link a group that was left out.
std::string group_advice(const char *group);

// Returns whether this is a static link that has only the operators of a list.
bool has_operator_list();

// Returns whether a list left out this operator of ATen, such as "aten::add.Tensor".
bool lacks_operator(const std::string &name);

// Returns the closing lines of an error message, which say how to link an operator that was left out.
std::string operator_advice(const std::string &name);

// Returns whether the program writes down the operators that it calls.
bool is_recording();

// Adds a line to that recording, unless it has the line already.
void record(const std::string &line);

c10::Device to_device(tl_device device);
tl_device from_device(c10::Device device);

// Converts a device as `to_device` does, and fails with the exact cause unless the device is usable.
c10::Device to_usable_device(tl_device device);

// Returns a device type's name, such as "cuda". Fails if `kind` is not a device type.
const char *device_type_name(tl_device_type kind);

// Returns the number of devices of a type, or 0 if its backend is not registered or has kernels for none of them.
int32_t usable_devices(tl_device_type kind);

// Returns the compute capability of a usable CUDA device, such as 90, or 0 if the driver cannot tell.
int compute_capability(int index);

// Why libtorch cannot use a CUDA device, and what to do about it.
struct GpuProblem {
  std::string cause;
  std::string help;
};

// Returns an entry for each of the `count` CUDA devices, which is empty if libtorch has kernels for that device.
const std::vector<std::optional<GpuProblem>> &gpu_problems(int32_t count);

} // namespace tl
