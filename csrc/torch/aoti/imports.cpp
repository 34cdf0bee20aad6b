// Redirects the imports of a package's library.

#include "imports.hpp"
#include "../../private/runner.h"
#include "../base/common.hpp"

#ifdef __ELF__

#include "../system/elf.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace tl::aoti {
namespace {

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

} // namespace

bool redirect_import(void *library, const char *name, void *function) {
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
      if (is_import && !overwrite(slot, function)) {
        return false;
      }
    }
  }
  return true;
}

namespace {

// Turns on a package's own checks of its inputs. setenv would do so for all packages, and is not safe among threads.
const char *getenv_with_checks(const char *name) {
  return std::string_view(name) == "AOTI_RUNTIME_CHECK_INPUTS" ? "1" : std::getenv(name);
}

// glibc does not unload a library while any thread still has to destroy one of its thread-local variables. So those
// destructors are kept here, and each runs only if its library is still loaded when the thread ends.
struct ThreadDestructors {
  struct Entry {
    void (*destroy)(void *);
    void *object;
    std::string library;
  };

  ~ThreadDestructors() {
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      if (void *library = dlopen(entry->library.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
        entry->destroy(entry->object);
        dlclose(library);
      }
    }
  }

  std::vector<Entry> entries;
};

int thread_atexit(void (*destroy)(void *), void *object, void *address_in_library) {
  static thread_local ThreadDestructors destructors;
  Dl_info library;
  if (dladdr(address_in_library, &library) == 0) {
    return -1;
  }
  tl_error_free(caught([&] { destructors.entries.push_back({destroy, object, library.dli_fname}); }));
  return 0;
}

} // namespace
} // namespace tl::aoti

tl_error *tl_private_library_turn_on_checks(tl_private_library *library, bool *out) noexcept {
  return tl::returning(out, [&] { return tl::aoti::redirect(library, "getenv", tl::aoti::getenv_with_checks); });
}

tl_error *tl_private_library_allow_unloading(tl_private_library *library, bool *out) noexcept {
  return tl::returning(out,
                       [&] { return tl::aoti::redirect(library, "__cxa_thread_atexit", tl::aoti::thread_atexit); });
}

#else

tl_error *tl_private_library_turn_on_checks(tl_private_library *, bool *out) noexcept {
  return tl::returning(out, [] { return false; });
}

tl_error *tl_private_library_allow_unloading(tl_private_library *, bool *out) noexcept {
  return tl::returning(out, [] { return false; });
}

#endif
