#include "../base/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <link.h>
#endif

#include <climits>
#include <cstdio>
#include <cstdlib>

namespace tl::os {
namespace {

std::optional<Facts> facts_of(int status, const struct stat &found) {
  if (status != 0) {
    return {};
  }
  return Facts{S_ISREG(found.st_mode), uint64_t(found.st_size), found.st_mode & 0777u};
}

// Without a slash, the loader would search for the name.
std::string as_path(const std::string &path) { return path.find('/') == path.npos ? "./" + path : path; }

// Caps the size of one read or write, because macOS refuses more than INT_MAX bytes at once.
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

bool replace(const std::string &from, const std::string &to) { return rename(from.c_str(), to.c_str()) == 0; }

std::string real_path(const std::string &path) {
  char real[PATH_MAX];
  return realpath(path.c_str(), real) != nullptr ? real : path;
}

int process_id() { return getpid(); }

void set_default(const char *name, const char *value) { setenv(name, value, 0); }

#ifdef __APPLE__

std::string library_file(const std::string &name) { return "lib" + name + ".dylib"; }

std::string file_of(const void *address) {
  Dl_info info;
  return dladdr(address, &info) ? info.dli_fname : "this program";
}

std::vector<std::string> loaded_files() {
  std::vector<std::string> paths;
  while (const char *path = _dyld_get_image_name(uint32_t(paths.size()))) {
    paths.emplace_back(path);
  }
  return paths;
}

#else

std::string library_file(const std::string &name) { return "lib" + name + ".so"; }

std::string file_of(const void *address) {
  Dl_info info;
  link_map *owner = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void **>(&owner), RTLD_DL_LINKMAP) && *owner->l_name) {
    return owner->l_name;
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

bool is_loaded(const std::string &path) { return dlopen(as_path(path).c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr; }

std::optional<std::string> load(const std::string &path) {
  if (dlopen(as_path(path).c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    return dlerror();
  }
  return {};
}

} // namespace tl::os
