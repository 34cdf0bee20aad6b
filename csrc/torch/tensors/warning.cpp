#include "../base/common.hpp"

#include <mutex>
#include <shared_mutex>

namespace tl {
namespace {

class CallbackHandler final : public c10::WarningHandler {
public:
  using Callback = void (*)(void *, const tl_warning *);

  void set(Callback callback, void *context) {
    if (is_in_callback) {
      fail(TL_ERROR_VALUE, "a callback for warnings cannot be replaced from within itself");
    }
    const std::unique_lock lock(mutex_);
    callback_ = callback;
    context_ = context;
    warning_handler.store(callback == nullptr ? nullptr : this, std::memory_order_release);
  }

#if TL_TORCH_AT_LEAST(2, 0)
  void process(const c10::Warning &warning) override {
    if (!deliver(warning.source_location(), warning.msg())) {
      c10::WarningHandler::process(warning);
    }
  }
#else
  void process(const c10::SourceLocation &place, const std::string &message, bool verbatim) override {
    if (!deliver(place, message)) {
      c10::WarningHandler::process(place, message, verbatim);
    }
  }
#endif

private:
  // Returns whether the callback took the warning. To avoid recursion, libtorch handles those the callback causes.
  bool deliver(const c10::SourceLocation &place, const std::string &message) {
    if (is_in_callback) {
      return false;
    }
    const std::shared_lock lock(mutex_);
    if (callback_ != nullptr) {
      const tl_warning warning{message.c_str(), place.file ? place.file : "", place.line};
      is_in_callback = true;
      callback_(context_, &warning);
      is_in_callback = false;
    }
    return callback_ != nullptr;
  }

  static inline thread_local bool is_in_callback = false;
  std::shared_mutex mutex_;
  Callback callback_ = nullptr;
  void *context_ = nullptr;
};

} // namespace
} // namespace tl

tl_error *tl_warnings_set_callback(void (*callback)(void *, const tl_warning *), void *context) noexcept {
  return tl::caught([&] {
    // Never destroyed: other threads may still warn while the process ends.
    static auto *handler = new tl::CallbackHandler;
    handler->set(callback, context);
  });
}

tl_error *tl_warnings_set_always(bool always) noexcept {
  return tl::caught([&] { tl::warnings::set_warnAlways(always); });
}
