// Makes a failed check of an index in a package's parallel loops an error.
//
// The compiled code throws when an index is out of range, and an exception that leaves an OpenMP region ends the
// process. So four of the library's imports are redirected. A thread whose check fails jumps out of the region, the
// others follow at their next barrier, and the model stops before its next kernel.

#include "../../private/runner.h"
#include "run.hpp"

#ifdef __ELF__
#include "../system/elf.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <climits>
#include <csetjmp>
#include <cstring>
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

// Turns on a package's own checks of its inputs. setenv would do so for all packages, and is not safe among threads.
const char *variable(const char *name) {
  return std::string_view(name) == "AOTI_RUNTIME_CHECK_INPUTS" ? "1" : std::getenv(name);
}

} // namespace redirected

// Returns whether the loader made the page of this address read-only after it had bound the imports.
bool is_in_relro(uintptr_t page, uintptr_t page_size) {
  uintptr_t query[] = {page, page_size};
  const auto search = [](dl_phdr_info *file, size_t, void *context) {
    const auto *query = static_cast<const uintptr_t *>(context);
    for (int index = 0; index < file->dlpi_phnum; ++index) {
      const ElfW(Phdr) &segment = file->dlpi_phdr[index];
      const uintptr_t start = file->dlpi_addr + segment.p_vaddr, end = start + segment.p_memsz;
      // The loader rounds both ends down.
      if (segment.p_type == PT_GNU_RELRO && start < query[0] + query[1] && query[0] + query[1] <= end) {
        return 1;
      }
    }
    return 0;
  };
  return dl_iterate_phdr(search, query) == 1;
}

bool overwrite(void **slot, void *function) {
  const auto page_size = uintptr_t(sysconf(_SC_PAGESIZE));
  const uintptr_t page = reinterpret_cast<uintptr_t>(slot) / page_size * page_size;
  const bool is_protected = is_in_relro(page, page_size);
  if (is_protected && mprotect(reinterpret_cast<void *>(page), page_size, PROT_READ | PROT_WRITE) != 0) {
    return false;
  }
  *slot = function;
  return !is_protected || mprotect(reinterpret_cast<void *>(page), page_size, PROT_READ) == 0;
}

// Points each of a library's imports of `name` at `function`. All its imports must be bound.
template <class Function> bool redirect(void *library, const char *name, Function *function) {
  const link_map *file = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &file);
  const auto *symbols = static_cast<const ElfW(Sym) *>(os::dynamic_table(file, DT_SYMTAB));
  const auto *names = static_cast<const char *>(os::dynamic_table(file, DT_STRTAB));
  for (const auto &[table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const auto *entry = static_cast<const Elf64_Rela *>(os::dynamic_table(file, table));
    for (const Elf64_Rela *end = entry + os::dynamic_value(file, size) / sizeof *entry; entry != end; ++entry) {
      const ElfW(Sym) &symbol = symbols[ELF64_R_SYM(entry->r_info)];
      const bool is_import = symbol.st_shndx == SHN_UNDEF && std::strcmp(names + symbol.st_name, name) == 0;
      auto *slot = reinterpret_cast<void **>(file->l_addr + entry->r_offset);
      if (is_import && !overwrite(slot, reinterpret_cast<void *>(function))) {
        return false;
      }
    }
  }
  return true;
}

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

bool turn_on_checks(void *library) { return redirect(library, "getenv", redirected::variable); }

} // namespace

#else

static bool guard(void *) { return false; }

static bool turn_on_checks(void *) { return false; }

#endif

} // namespace tl::aoti

tl_error *tl_private_library_guard(tl_private_library *library, bool *out) noexcept {
  return tl::returning(out, [&] { return tl::aoti::guard(library); });
}

tl_error *tl_private_library_turn_on_checks(tl_private_library *library, bool *out) noexcept {
  return tl::returning(out, [&] { return tl::aoti::turn_on_checks(library); });
}
