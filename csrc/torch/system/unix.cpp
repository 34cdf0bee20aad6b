#include "../base/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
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
  return Facts{S_ISREG(found.st_mode), S_ISDIR(found.st_mode), uint64_t(found.st_size), found.st_mode & 0777u};
}

// Without a slash, the loader would search for the name.
std::string as_path(const std::string &path) { return path.find('/') == path.npos ? "./" + path : path; }

// Caps the size of one read or write, because macOS refuses more than INT_MAX bytes at once.
size_t at_once(size_t length) { return length < 1u << 30 ? length : 1u << 30; }

// Returns whether `path` still names this open file. Another process may have removed it before it was locked.
bool is_at(int file, const std::string &path) {
  struct stat opened, named;
  return fstat(file, &opened) == 0 && lstat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

// A claim is a lock, which the system releases however its process ends. NFS locks only a file that is open for
// writing.
void remove_unclaimed(const std::string &path) {
  for (const int access : {O_WRONLY, O_RDONLY}) {
    if (const int file = open(path.c_str(), access | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK); file >= 0) {
      if (flock(file, LOCK_EX | LOCK_NB) == 0 && is_at(file, path)) {
        unlink(path.c_str());
      }
      ::close(file);
      return;
    }
  }
}

// The umask has taken bits from a new file. Only root may give a file away, but its owner may change its group.
void copy_access(int file, const struct stat &from) {
  const bool has_group = fchown(file, from.st_uid, from.st_gid) == 0 || fchown(file, uid_t(-1), from.st_gid) == 0;
  const mode_t others_as_group = (from.st_mode & 07) << 3;
  fchmod(file, has_group ? from.st_mode & 0777 : (from.st_mode & 0707) | others_as_group);
}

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

int create_new(const std::string &path, unsigned permissions) {
  return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
}

int64_t read_at(int file, void *buffer, size_t length, uint64_t position) {
  return pread(file, buffer, at_once(length), off_t(position));
}

int64_t write(int file, const void *data, size_t length) { return ::write(file, data, at_once(length)); }

bool sync(int file) { return fsync(file) == 0; }

void close(int file) { ::close(file); }

void remove(const std::string &path) { unlink(path.c_str()); }

int claim(const std::string &path, const std::string &target) {
  remove_unclaimed(path);
  struct stat earlier;
  const bool replaces = stat(target.c_str(), &earlier) == 0;
  const int file = create_new(path, replaces ? 0600 : 0666);
  if (file < 0) {
    return -1;
  }
  // On a file system without locks, nobody can take the file for an unclaimed one either.
  const bool is_taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (is_taken || !is_at(file, path)) {
    close(file);
    errno = EEXIST;
    return -1;
  }
  if (replaces) {
    copy_access(file, earlier);
  }
  return file;
}

bool commit(int file, const std::string &path, const std::string &target) {
  if (rename(path.c_str(), target.c_str()) != 0) {
    const int reason = errno;
    abandon(file, path);
    errno = reason;
    return false;
  }
  close(file);
  return true;
}

void abandon(int file, const std::string &path) {
  remove(path);
  close(file);
}

std::string real_path(const std::string &path) {
  char real[PATH_MAX];
  return realpath(path.c_str(), real) != nullptr ? real : path;
}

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
