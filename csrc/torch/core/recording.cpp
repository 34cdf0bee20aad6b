// Writes down the operators that a program calls, and the groups that it needs, for `cargo tensorlink ops`.
//
// TENSORLINK_RECORD_OPS names a list file. Each name is appended when it is first met, so a crash loses nothing.

#include "../base/common.hpp"

#include <ATen/record_function.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

namespace tl {
namespace {

// It is never closed, because other threads may call operators until the process ends.
std::FILE *recording = nullptr;

// How many of ATen's operators are running on this thread.
thread_local int running_operators = 0;

bool is_of_aten(const at::RecordFunction &call) { return std::string_view(call.name()).substr(0, 6) == "aten::"; }

// What ATen's operators call in turn differs between builds of libtorch, and the static link finds that itself.
std::unique_ptr<at::ObserverContext> enter_operator(const at::RecordFunction &call) {
  if (call.scope() == at::RecordScope::BACKWARD_FUNCTION) {
    record("group:autograd");
  } else if (const auto name = running_operators == 0 ? call.operator_name() : c10::nullopt) {
    record(name->name + "." + (name->overload_name.empty() ? "default" : name->overload_name));
  }
  running_operators += is_of_aten(call);
  return nullptr;
}

void leave_operator(const at::RecordFunction &call, at::ObserverContext *) { running_operators -= is_of_aten(call); }

const bool is_recording_set_up = [] {
#ifdef __GLIBC__
  const char *path = secure_getenv("TENSORLINK_RECORD_OPS");
#else
  const char *path = std::getenv("TENSORLINK_RECORD_OPS");
#endif
  if (path != nullptr && *path && built.refusal == nullptr) {
    if ((recording = std::fopen(path, "a")) == nullptr) {
      std::perror("warning: cannot write the file of TENSORLINK_RECORD_OPS");
      return false;
    }
    record("# tensorlink-list 1");
    at::addGlobalCallback(at::RecordFunctionCallback(enter_operator, leave_operator)
                              .scopes({at::RecordScope::FUNCTION, at::RecordScope::BACKWARD_FUNCTION}));
  }
  return true;
}();

} // namespace

bool is_recording() { return recording != nullptr; }

void record(const std::string &line) {
  static std::mutex &lock = *new std::mutex;
  static std::set<std::string> &written = *new std::set<std::string>;
  const std::lock_guard held(lock);
  if (written.insert(line).second) {
    std::fprintf(recording, "%s\n", line.c_str());
    std::fflush(recording);
  }
}

} // namespace tl
