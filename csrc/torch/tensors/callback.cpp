// Carries errors out of the caller's callbacks.

#include "tensors.hpp"

void tl::rethrow(tl_error *error) {
  if (const std::unique_ptr<tl_error, decltype(&tl_error_free)> owner{error, tl_error_free}) {
    fail(tl_error_kind(error), tl_error_message(error));
  }
}

tl_error *tl_error_new(tl_error_code kind, const char *message) noexcept {
  return tl::caught([&] { tl::fail(kind == TL_ERROR_NONE ? TL_ERROR_OTHER : kind, &TL_DEREF(message)); });
}
