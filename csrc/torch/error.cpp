#include "common.hpp"

#include <c10/util/Exception.h>

#include <exception>
#include <mutex>
#include <new>

struct tl_error {
  tl_error_code kind;
  std::string message;
  // Resolving a backtrace's symbols takes far longer than most calls, so it waits until it is asked for.
  std::exception_ptr cause{};
  mutable std::once_flag traced{};
  mutable std::string backtrace{};
};

struct tl_string {
  std::string text;
};

namespace tl {
namespace {

// For when even an error cannot be allocated. It is never freed.
tl_error out_of_memory{TL_ERROR_OUT_OF_MEMORY, "out of memory"};

tl_error_code kind_of(const c10::Error &error, const std::string &message) {
  // The CPU allocator throws a plain c10::Error.
  if (dynamic_cast<const c10::OutOfMemoryError *>(&error) || message.find("can't allocate memory") != message.npos) {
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

tl_error *translate() {
  try {
    throw;
  } catch (Failure &failure) {
    return new tl_error{failure.kind, std::move(failure.message)};
  } catch (const c10::Error &error) {
    std::string message = error.what_without_backtrace();
    const tl_error_code kind = kind_of(error, message);
    return new tl_error{kind, std::move(message), std::current_exception()};
  } catch (const std::bad_alloc &) {
    return &out_of_memory;
  } catch (const std::exception &error) {
    return new tl_error{TL_ERROR_OTHER, error.what()};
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
  }
}

} // namespace

void fail(tl_error_code kind, std::string message) { throw Failure{kind, std::move(message)}; }

void fail_null(const char *name) { fail(TL_ERROR_VALUE, std::string("the argument `") + name + "` is null"); }

tl_error *current_error() noexcept {
  try {
    return translate();
  } catch (...) {
    return &out_of_memory;
  }
}

tl_string *new_string(std::string text) { return new tl_string{std::move(text)}; }

} // namespace tl

tl_error_code tl_error_kind(const tl_error *error) noexcept { return error ? error->kind : TL_ERROR_NONE; }

const char *tl_error_message(const tl_error *error) noexcept { return error ? error->message.c_str() : ""; }

const char *tl_error_backtrace(const tl_error *error) noexcept {
  if (error == nullptr || !error->cause) {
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
  if (error != &tl::out_of_memory) {
    delete error;
  }
}

const char *tl_string_data(const tl_string *string) noexcept { return string ? string->text.c_str() : ""; }

size_t tl_string_length(const tl_string *string) noexcept { return string ? string->text.size() : 0; }

void tl_string_free(tl_string *string) noexcept { delete string; }
