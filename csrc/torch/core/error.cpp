#include "../base/common.hpp"

#include <c10/util/Exception.h>

#include <exception>
#include <mutex>
#include <new>

struct tl_error {
  tl_error_code kind;
  std::string message;
  // The original exception. Symbolizing its backtrace takes far longer than most calls, so that is done on demand.
  std::exception_ptr cause{};
  mutable std::once_flag traced{};
  mutable std::string backtrace{};
};

struct tl_string {
  std::string text;
};

namespace tl {
namespace {

// The error that is returned when even a tl_error cannot be allocated. It is never freed.
tl_error out_of_memory{TL_ERROR_OUT_OF_MEMORY, "out of memory"};

// Detects the sentinel error that calls return before libtorch and the shim are loaded. See src/torch/unloaded.rs.
bool is_not_loaded(const tl_error *error) { return reinterpret_cast<uintptr_t>(error) == 1; }

const tl_error *readable(const tl_error *error) {
  static const tl_error not_loaded{TL_ERROR_NOT_LOADED, "libtorch was not loaded yet"};
  return is_not_loaded(error) ? &not_loaded : error;
}

tl_error_code kind_of(const c10::Error &error, const std::string &message) {
  // The CPU allocator throws a plain c10::Error.
  if (dynamic_cast<const c10::OutOfMemoryError *>(&error) || contains(message, "can't allocate memory")) {
    return TL_ERROR_OUT_OF_MEMORY;
  }
  if (dynamic_cast<const c10::IndexError *>(&error)) {
    return TL_ERROR_INDEX;
  }
  if (dynamic_cast<const c10::ValueError *>(&error)) {
    return TL_ERROR_VALUE;
  }
  if (dynamic_cast<const c10::TypeError *>(&error)) {
    return TL_ERROR_TYPE;
  }
  return dynamic_cast<const c10::NotImplementedError *>(&error) ? TL_ERROR_NOT_IMPLEMENTED : TL_ERROR_OTHER;
}

// Creates an error. Shortens libtorch's message about a missing kernel, which lists every registered kernel.
tl_error *describe(tl_error_code kind, std::string message, const char *subject) {
  const std::string backend = text_after(message, "' with arguments from the '", "'");
  // libtorch has another message for an operator that was given no tensor.
  std::string name = backend.empty() ? text_after(message, "no fallback function is registered for schema ", " ")
                                     : text_after(message, "Could not run '", "'");
  name.erase(name.find_last_not_of('.') + 1);
  if (lacks_operator(name)) {
    kind = TL_ERROR_BACKEND_NOT_REGISTERED;
    message = name + " was left out of this program" + operator_advice(name);
  } else if (lacks_group("autograd") && (contains(message, "Support for autograd has not been loaded") ||
                                         contains(message, "does not have a grad_fn"))) {
    kind = TL_ERROR_BACKEND_NOT_REGISTERED;
    message = "this needs the group autograd, which the static link left out" + group_advice("autograd");
  } else if (!backend.empty() || contains(message, "DispatchStub: missing kernel")) {
    kind = TL_ERROR_NOT_IMPLEMENTED;
    message = backend.empty() ? std::string(*subject ? subject : "an operator") + " has no kernel for this device"
                              : name + " has no kernel for '" + backend + "'";
    if (const char *group = lacking_group_in(message + subject)) {
      kind = TL_ERROR_BACKEND_NOT_REGISTERED;
      message += group_advice(group);
    }
  }
  // cuDNN does not say which of its parts it could not open, and libtorch then only finds no engine.
  if (contains(message, "CUDNN_STATUS") || contains(message, "find an engine") || contains(message, "cuDNN")) {
    for (const char *const *line = built.lacks; *line != nullptr; ++line) {
      if (!contains(message, *line)) {
        message.append("\n  note:    ").append(*line);
      }
    }
  }
  return new tl_error{kind, std::move(message), std::current_exception()};
}

tl_error *translate(const char *subject) {
  try {
    throw;
  } catch (const Failure &failure) {
    return describe(failure.kind, failure.message, subject);
  } catch (const c10::Error &error) {
    const std::string message = error.what_without_backtrace();
    return describe(kind_of(error, message), message, subject);
  } catch (const std::bad_alloc &) {
    return &out_of_memory;
  } catch (const std::exception &error) {
    return describe(TL_ERROR_OTHER, error.what(), subject);
  } catch (...) {
    return new tl_error{TL_ERROR_OTHER, "libtorch threw an exception of an unknown type"};
  }
}

std::string backtrace_of(const std::exception_ptr &cause) {
  try {
    std::rethrow_exception(cause);
  } catch (const c10::Error &error) {
#if TL_TORCH_AT_LEAST(2, 4)
    return error.backtrace() ? error.backtrace()->get() : "";
#else
    return error.backtrace();
#endif
  } catch (const Failure &failure) {
    return failure.trace;
  }
}

} // namespace

std::atomic<c10::WarningHandler *> warning_handler{nullptr};
std::atomic<void (*)()> follow_thread_count{nullptr};

void fail(tl_error_code kind, std::string message) { throw Failure(kind, std::move(message)); }

void fail_too_old(const std::string &what, const char *release) {
  fail(TL_ERROR_UNSUPPORTED, what + " needs libtorch " + release + " or later, and this is " + built.version);
}

void fail_null(const char *name) { fail(TL_ERROR_VALUE, std::string("the argument `") + name + "` is null"); }

tl_error *current_error(const char *subject) noexcept {
  try {
    return translate(subject);
  } catch (...) {
    return &out_of_memory;
  }
}

std::string text_after(std::string_view text, std::string_view before, std::string_view ends) {
  const size_t at = text.find(before);
  text.remove_prefix(at == text.npos ? text.size() : at + before.size());
  return std::string(text.substr(0, text.find_first_of(ends)));
}

tl_string *new_string(std::string text) { return new tl_string{std::move(text)}; }

} // namespace tl

tl_error_code tl_error_kind(const tl_error *error) noexcept {
  return error ? tl::readable(error)->kind : TL_ERROR_NONE;
}

const char *tl_error_message(const tl_error *error) noexcept {
  return error ? tl::readable(error)->message.c_str() : "";
}

const char *tl_error_backtrace(const tl_error *error) noexcept {
  if (error == nullptr || !tl::readable(error)->cause) {
    return "";
  }
  try {
    std::call_once(error->traced, [&] { error->backtrace = tl::backtrace_of(error->cause); });
    return error->backtrace.c_str();
  } catch (...) {
    return "";
  }
}

void tl_error_free(tl_error *error) noexcept {
  if (error != &tl::out_of_memory && !tl::is_not_loaded(error)) {
    delete error;
  }
}

const char *tl_string_data(const tl_string *string) noexcept { return string ? string->text.c_str() : ""; }

size_t tl_string_length(const tl_string *string) noexcept { return string ? string->text.size() : 0; }

void tl_string_free(tl_string *string) noexcept { delete string; }
