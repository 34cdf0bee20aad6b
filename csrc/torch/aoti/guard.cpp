// Makes a failed check of an index in a package's parallel loops an error.
//
// The compiled code throws when an index is out of range, and an exception that leaves an OpenMP region ends the
// process. So four of the library's imports are redirected. A thread whose check fails jumps out of the region, the
// others follow at their next barrier, and the model stops before its next kernel.

#include "../../private/runner.h"
#include "imports.hpp"
#include "run.hpp"

#ifdef __ELF__
#include <dlfcn.h>
#endif

#include <algorithm>
#include <climits>
#include <csetjmp>
#include <stdexcept>

namespace tl::aoti {

#ifdef __ELF__

namespace {
namespace redirected {

// The functions that the imports were bound to. A process has one of each.
void (*real_parallel)(void (*)(void *), void *, unsigned, unsigned);
void (*real_barrier)();
int32_t (*real_data)(void *, void **);
int (*max_threads)();

struct Region {
  void (*body)(void *);
  void *data;
  Run &run;
  // The number of barriers that had been passed when a check failed.
  std::atomic<int> failed_at{INT_MAX};
};

// One thread of a region.
struct Member {
  Region &region;
  int barriers = 0;
  std::jmp_buf exit{};
};

thread_local Member *member = nullptr;

// Every thread must wait at equally many barriers. So one whose check fails waits once more, and that wait pairs with
// the others' next barrier, or with the one that is added here at the end.
void run_member(void *region) {
  Member self{*static_cast<Region *>(region)};
  Member *const outer = std::exchange(member, &self);
  if (setjmp(self.exit) == 0) {
    self.region.body(self.region.data);
    real_barrier();
  }
  member = outer;
}

void barrier() {
  real_barrier();
  if (member != nullptr && member->region.failed_at <= member->barriers++) {
    std::longjmp(member->exit, 1);
  }
}

void check(bool holds, const char *, const char *, uint32_t, const char *message) {
  if (holds) {
    return;
  }
  if (Run *run = member != nullptr ? &member->region.run : Run::current) {
    run->note(message);
  }
  if (member == nullptr) {
    throw std::runtime_error(message);
  }
  member->region.failed_at = member->barriers;
  real_barrier();
  std::longjmp(member->exit, 1);
}

// The compiler assumes that this never throws. `threads` is 0 unless the package has a fixed number.
void parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
  Run *run = Run::current;
  if (run == nullptr) {
    return real_parallel(body, data, threads, flags);
  }
  if (threads == 0 || run->threads.may_use_fewer) {
    threads = std::min(unsigned(max_threads()), threads == 0 ? run->threads.max_count : threads);
  }
  if (Region region{body, data, *run}; !run->has_failed) {
    real_parallel(run_member, &region, threads, flags);
  }
}

// The wrapper calls this for the arguments of each kernel, where it may throw.
int32_t data(void *tensor, void **out) {
  if (Run::current != nullptr && Run::current->has_failed && member == nullptr) {
    throw std::runtime_error(Run::current->failure);
  }
  return real_data(tensor, out);
}

} // namespace redirected

// Finds the function that the loader bound an import to, unless an earlier library has shown it.
template <class Function> void find_once(void *library, const char *name, Function *&function) {
  for (void *scope : {static_cast<void *>(RTLD_DEFAULT), library}) {
    if (function == nullptr) {
      function = reinterpret_cast<Function *>(dlsym(scope, name));
    }
  }
}

bool guard(void *library) {
  using namespace redirected;
  find_once(library, "GOMP_parallel", real_parallel);
  find_once(library, "GOMP_barrier", real_barrier);
  find_once(library, "omp_get_max_threads", max_threads);
  find_once(library, "aoti_torch_get_data_ptr", real_data);
  // The check comes last, because it relies on the others.
  return redirect(library, "aoti_torch_get_data_ptr", data) && redirect(library, "GOMP_barrier", barrier) &&
         redirect(library, "GOMP_parallel", parallel) && redirect(library, "aoti_torch_check", check);
}

} // namespace

#else

static bool guard(void *) { return false; }

#endif

} // namespace tl::aoti

tl_error *tl_private_library_guard(tl_private_library *library, bool *out) noexcept {
  return tl::returning(out, [&] { return tl::aoti::guard(library); });
}
