#pragma once

#include "../../private/runner.h"
#include "../base/common.hpp"

#include <cstdio>

namespace tl::aoti {

// One call into a model, on the thread that makes it. The guard reports a failed check here.
class Run {
public:
  explicit Run(tl_private_threads threads) : threads(threads), outer_(std::exchange(current, this)) {}
  Run(const Run &) = delete;
  ~Run() { current = outer_; }

  // Notes a failed check. Any thread of a parallel region may call this.
  void note(const char *message) {
    if (!has_failed.exchange(true)) {
      std::snprintf(failure, sizeof failure, "%s", message);
    }
  }

  static inline thread_local Run *current = nullptr;
  const tl_private_threads threads;
  std::atomic<bool> has_failed{false};
  char failure[256] = "";

private:
  Run *outer_;
};

} // namespace tl::aoti
