// Makes a failed check of an index in a package's parallel loops an error.
//
// The compiled code throws when an index is out of range, and an exception that leaves an OpenMP region ends the
// process. So four of the library's imports are redirected. A thread whose check fails jumps out of the region, the
// others follow at their next barrier, and the model stops before its next kernel.

#pragma once

#include "text.hpp"

#ifdef __ELF__
#include "../system/elf.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <climits>
#include <csetjmp>
#include <cstdio>
#include <stdexcept>

namespace tl::aoti {

// What the source of a model's kernels assumes about the number of threads.
struct ThreadLimits {
  ThreadLimits() = default;

  explicit ThreadLimits(std::string_view kernels)
      : most(unsigned(number(after(kernels, "for (int tid = 0; tid < ")).value_or(INT_MAX))),
        may_use_fewer(!contains(kernels, "micro_gemm")) {}

  // Reductions have an array with a slot for each core of the machine that compiled them.
  unsigned most = INT_MAX;
  // Tuned matrix products share out their work for exactly the number of threads that they ask for.
  bool may_use_fewer = false;
};

// One call into a model, on the thread that makes it.
class Run {
public:
  explicit Run(ThreadLimits limits) : limits(limits), outer_(std::exchange(current, this)) {}
  Run(const Run &) = delete;
  ~Run() { current = outer_; }

  // Notes a failed check. Any thread of a region may call this.
  void note(const char *message) {
    if (!has_failed.exchange(true)) {
      std::snprintf(failure, sizeof failure, "%s", message);
    }
  }

  static inline thread_local Run *current = nullptr;
  const ThreadLimits limits;
  std::atomic<bool> has_failed{false};
  char failure[256] = "";

private:
  Run *outer_;
};

#ifdef __ELF__

namespace redirected {

// The functions that the imports were bound to. A process has one of each.
inline void (*real_parallel)(void (*)(void *), void *, unsigned, unsigned);
inline void (*real_barrier)();
inline int32_t (*real_data)(void *, void **);
inline int (*max_threads)();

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

inline thread_local Member *member = nullptr;

// Every thread must wait at equally many barriers. So one whose check fails waits once more, and that wait pairs with
// the others' next barrier, or with the one that is added here at the end.
inline void run_member(void *region) {
  Member self{*static_cast<Region *>(region)};
  Member *const outer = std::exchange(member, &self);
  if (setjmp(self.exit) == 0) {
    self.region.body(self.region.data);
    real_barrier();
  }
  member = outer;
}

inline void barrier() {
  real_barrier();
  if (member != nullptr && member->region.failed_at <= member->barriers++) {
    std::longjmp(member->exit, 1);
  }
}

inline void check(bool holds, const char *, const char *, uint32_t, const char *message) {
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
inline void parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
  Run *run = Run::current;
  if (run == nullptr) {
    return real_parallel(body, data, threads, flags);
  }
  if (threads == 0 || run->limits.may_use_fewer) {
    threads = std::min(unsigned(max_threads()), threads == 0 ? run->limits.most : threads);
  }
  if (Region region{body, data, *run}; !run->has_failed) {
    real_parallel(run_member, &region, threads, flags);
  }
}

// The wrapper calls this for the arguments of each kernel, where it may throw.
inline int32_t data(void *tensor, void **out) {
  if (Run::current != nullptr && Run::current->has_failed && member == nullptr) {
    throw std::runtime_error(Run::current->failure);
  }
  return real_data(tensor, out);
}

// Turns on a package's own checks of its inputs. setenv would do so for all packages, and is not safe among threads.
inline const char *variable(const char *name) {
  return std::string_view(name) == "AOTI_RUNTIME_CHECK_INPUTS" ? "1" : std::getenv(name);
}

} // namespace redirected

// Returns the slot that holds the address of each function that a loaded library imports.
inline std::multimap<std::string, void **> imports_of(void *library) {
  const link_map *file = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &file);
  const auto *symbols = static_cast<const ElfW(Sym) *>(os::dynamic_table(file, DT_SYMTAB));
  const auto *names = static_cast<const char *>(os::dynamic_table(file, DT_STRTAB));
  std::multimap<std::string, void **> slots;
  for (const auto &[table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const auto *first = static_cast<const Elf64_Rela *>(os::dynamic_table(file, table));
    for (const Elf64_Rela &entry : c10::ArrayRef(first, os::dynamic_value(file, size) / sizeof *first)) {
      if (const ElfW(Sym) &symbol = symbols[ELF64_R_SYM(entry.r_info)]; symbol.st_shndx == SHN_UNDEF) {
        slots.emplace(names + symbol.st_name, reinterpret_cast<void **>(file->l_addr + entry.r_offset));
      }
    }
  }
  return slots;
}

// Redirects the imports of a library that is loaded, with all imports bound. Returns false if its parallel loops are
// not of the kind that g++ makes for Inductor. Only one thread may call this at a time.
inline bool guard_library(const std::string &path, bool with_own_checks) {
  using namespace redirected;
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) {
    return false;
  }
  const std::unique_ptr<void, int (*)(void *)> reference(library, dlclose);
  const auto imports = imports_of(library);
  const auto redirect = [&, page = uintptr_t(sysconf(_SC_PAGESIZE))](const char *name, auto *function) {
    for (auto [import, end] = imports.equal_range(name); import != end; ++import) {
      void *start = reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(import->second) / page * page);
      if (mprotect(start, page, PROT_READ | PROT_WRITE) != 0) {
        return false;
      }
      *import->second = reinterpret_cast<void *>(function);
    }
    return true;
  };
  if (with_own_checks) {
    redirect("getenv", variable);
  }
  for (const auto &[name, slot] : imports) {
    const bool is_openmp = name.rfind("GOMP_", 0) == 0 || name.rfind("__kmpc_", 0) == 0;
    if (is_openmp && !contains(" GOMP_parallel GOMP_barrier GOMP_single_start GOMP_atomic_start GOMP_atomic_end "
                               "GOMP_critical_start GOMP_critical_end ",
                               " " + name + " ")) {
      return false;
    }
  }
  // This searches in the order in which the loader bound the imports.
  const auto find = [&](auto &function, const char *name) {
    for (void *scope : {static_cast<void *>(RTLD_DEFAULT), library}) {
      if (function == nullptr) {
        function = reinterpret_cast<std::decay_t<decltype(function)>>(dlsym(scope, name));
      }
    }
  };
  find(real_parallel, "GOMP_parallel"), find(real_barrier, "GOMP_barrier"), find(max_threads, "omp_get_max_threads");
  find(real_data, "aoti_torch_get_data_ptr");
  // The check comes last, because it relies on the others.
  return redirect("aoti_torch_get_data_ptr", data) && redirect("GOMP_barrier", barrier) &&
         redirect("GOMP_parallel", parallel) && redirect("aoti_torch_check", check);
}

#else

inline bool guard_library(const std::string &, bool) { return false; }

#endif

} // namespace tl::aoti
