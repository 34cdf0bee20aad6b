// libtorch's profiler, and named ranges in its trace.

#include "base/loaded.hpp"
#include "tensors/tensors.hpp"

#include <ATen/record_function.h>
#include <torch/csrc/autograd/profiler_kineto.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <thread>

struct tl_range {
  at::RecordFunction record{at::RecordScope::USER_SCOPE};
};

namespace tl {
namespace {

std::mutex profiler_mutex;
// The thread that started the profiler, if it is running.
std::optional<std::thread::id> profiling_thread;

[[noreturn]] void fail_trace(const std::string &path) {
  fail(TL_ERROR_FILE, "cannot write the trace " + path + ": " + std::strerror(errno));
}

// Most releases of Kineto copy a range's name and the trace's path into JSON without escapes.
bool breaks_json(unsigned char byte) { return byte == '"' || byte == '\\' || byte < ' '; }

void require_plain(std::string path) {
#ifdef _WIN32
  // Kineto does the same there.
  std::replace(path.begin(), path.end(), '\\', '/');
#endif
  if (std::any_of(path.begin(), path.end(), breaks_json)) {
    fail(TL_ERROR_FILE, "cannot write the trace " + path +
                            ": a double quote, a backslash or a control character in its path would damage it, so "
                            "choose another path");
  }
}

// Kineto only logs a file that it cannot write, so this finds that out first.
void require_writable(const std::string &path) {
  std::FILE *file = std::fopen(path.c_str(), "w");
  if (file == nullptr) {
    fail_trace(path);
  }
  std::fclose(file);
  std::remove(path.c_str());
}

} // namespace
} // namespace tl

tl_error *tl_profiler_start(bool with_cuda) noexcept {
  return tl::guarded([&] {
    using namespace torch::profiler::impl;
    if (!tl::contains(tl::loaded_option("CXX_FLAGS"), "-DUSE_KINETO")) {
      tl::fail(TL_ERROR_UNSUPPORTED, "this libtorch has no profiler: use one that was built with USE_KINETO");
    }
    std::set<ActivityType> activities{ActivityType::CPU};
    if (with_cuda) {
      tl::to_usable_device({TL_DEVICE_CUDA, -1});
      activities.insert(ActivityType::CUDA);
    }
    const std::lock_guard<std::mutex> lock(tl::profiler_mutex);
    if (tl::profiling_thread) {
      tl::fail(TL_ERROR_VALUE, "the profiler is running already: call tl_profiler_stop first");
    }
    const bool report_input_shapes = true;
    const ProfilerConfig config(ProfilerState::KINETO, report_input_shapes);
    torch::autograd::profiler::prepareProfiler(config, activities);
    torch::autograd::profiler::enableProfiler(config, activities);
    tl::profiling_thread = std::this_thread::get_id();
  });
}

tl_error *tl_profiler_stop(const char *path) noexcept {
  return tl::guarded([&] {
    const std::lock_guard<std::mutex> lock(tl::profiler_mutex);
    if (tl::profiling_thread != std::this_thread::get_id()) {
      tl::fail(TL_ERROR_VALUE, "this thread has not started the profiler: stop it on the thread that did");
    }
    // An earlier file is replaced only by a whole trace.
    const std::string partial = path == nullptr ? "" : std::string(path) + ".partial";
    if (path != nullptr) {
      tl::require_plain(path);
      tl::require_writable(partial);
    }
    tl::profiling_thread.reset();
    const auto result = torch::autograd::profiler::disableProfiler();
    if (path != nullptr) {
      result->save(partial);
      if (std::rename(partial.c_str(), path) != 0) {
        tl::fail_trace(partial + " as " + path);
      }
    }
  });
}

tl_error *tl_range_new(const char *name, tl_range **out) noexcept {
  return tl::returning(out, [&] {
    std::string text = TL_TEXT(name);
    std::replace_if(text.begin(), text.end(), tl::breaks_json, '_');
    auto range = std::make_unique<tl_range>();
    if (range->record.isActive()) {
      range->record.before(text);
    }
    return range.release();
  });
}

void tl_range_free(tl_range *range) noexcept { delete range; }
