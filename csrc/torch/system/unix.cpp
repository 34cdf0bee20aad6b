#include "../base/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include "elf.hpp"
#endif

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace tl::os {
namespace {

std::optional<Facts> facts_of(int status, const struct stat &found) {
  if (status != 0) {
    return {};
  }
  return Facts{S_ISREG(found.st_mode), uint64_t(found.st_size)};
}

// Without a slash, the loader would search for the name.
std::string as_path(const std::string &path) { return path.find('/') == path.npos ? "./" + path : path; }

// Caps the size of one read, because macOS refuses more than INT_MAX bytes at once.
size_t at_once(size_t length) { return length < 1u << 30 ? length : 1u << 30; }

} // namespace

std::optional<Facts> facts(const std::string &path) {
  struct stat found;
  return facts_of(stat(path.c_str(), &found), found);
}

std::optional<Facts> facts(int file) {
  struct stat found;
  return facts_of(fstat(file, &found), found);
}

int open_to_read(const std::string &path) { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

int64_t read_at(int file, void *buffer, size_t length, uint64_t position) {
  return pread(file, buffer, at_once(length), off_t(position));
}

void close(int file) { ::close(file); }

#ifdef __APPLE__

std::string library_file(const std::string &name) { return "lib" + name + ".dylib"; }

std::string file_of(const void *address) {
  Dl_info info;
  return dladdr(address, &info) ? info.dli_fname : "this program";
}

bool is_in_program(const void *address) {
  Dl_info info;
  return dladdr(address, &info) && static_cast<const mach_header *>(info.dli_fbase)->filetype == MH_EXECUTE;
}

std::vector<std::string> unresolved_imports(const void *, bool (*)(const char *)) { return {}; }

std::vector<std::string> loaded_files() {
  std::vector<std::string> paths;
  while (const char *path = _dyld_get_image_name(uint32_t(paths.size()))) {
    paths.emplace_back(path);
  }
  return paths;
}

#else

std::string library_file(const std::string &name) { return "lib" + name + ".so"; }

// Returns the loader's entry for the file that contains the address. A fully static program may have none.
static const link_map *owner_of(const void *address) {
  Dl_info info;
  link_map *owner = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void **>(&owner), RTLD_DL_LINKMAP) ? owner : nullptr;
}

bool is_in_program(const void *address) {
  const link_map *owner = owner_of(address);
  return owner == nullptr || *owner->l_name == 0;
}

std::vector<std::string> unresolved_imports(const void *address, bool (*test)(const char *name)) {
  const link_map *owner = owner_of(address);
  const auto table = [&](ElfW(Sxword) tag) { return dynamic_table(owner, tag); };
  const auto *symbols = static_cast<const ElfW(Sym) *>(table(DT_SYMTAB));
  const auto *names = static_cast<const char *>(table(DT_STRTAB));
  // The second word of either hash table is a count of symbols that includes all imports.
  const auto *hashes = static_cast<const uint32_t *>(table(DT_GNU_HASH) ? table(DT_GNU_HASH) : table(DT_HASH));
  std::vector<std::string> missing;
  for (uint32_t index = 1; symbols && names && hashes && index < hashes[1]; ++index) {
    const char *name = names + symbols[index].st_name;
    const bool is_weak = symbols[index].st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbols[index].st_info) == STB_WEAK;
    if (is_weak && test(name) && dlsym(RTLD_DEFAULT, name) == nullptr) {
      missing.emplace_back(name);
    }
  }
  return missing;
}

std::string file_of(const void *address) {
  if (!is_in_program(address)) {
    return owner_of(address)->l_name;
  }
  char program[PATH_MAX];
  const ssize_t length = readlink("/proc/self/exe", program, sizeof program);
  return length > 0 ? std::string(program, size_t(length)) : "this program";
}

std::vector<std::string> loaded_files() {
  std::vector<std::string> paths;
  // No exception may unwind through dl_iterate_phdr, which holds the loader's lock.
  const auto note = [](dl_phdr_info *info, size_t, void *list) {
    try {
      static_cast<std::vector<std::string> *>(list)->emplace_back(info->dlpi_name);
      return 0;
    } catch (...) {
      return 1;
    }
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

#endif

bool is_loaded(const std::string &path) { return is_loaded_by_name(as_path(path)); }

bool is_loaded_by_name(const std::string &name) {
  void *handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr && (dlclose(handle), true);
}

void *function(const char *library, const char *name) {
  // The handle stays open, so that the function does too.
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? dlsym(handle, name) : nullptr;
}

std::optional<std::string> load(const std::string &path) {
  if (dlopen(as_path(path).c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    return dlerror();
  }
  return {};
}

} // namespace tl::os
