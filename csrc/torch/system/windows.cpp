#include "../base/system.hpp"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <psapi.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace tl::os {
namespace {

// The maximum length of a path on Windows.
constexpr DWORD max_path = 32768;

std::wstring wide(const std::string &text) {
  std::wstring result(text.size(), L'\0');
  result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), int(text.size()), result.data(), int(result.size())));
  return result;
}

// Returns the path that `get` writes to a buffer, as UTF-8, or an empty string if `get` fails.
template <class Get> std::string path_from(Get get) {
  std::wstring path(max_path, L'\0');
  const DWORD length = get(path.data(), max_path);
  std::string result(length < max_path ? length * 3 : 0, '\0');
  result.resize(result.empty() ? 0
                               : WideCharToMultiByte(CP_UTF8, 0, path.data(), int(length), result.data(),
                                                     int(result.size()), nullptr, nullptr));
  return result;
}

// Makes a path absolute: Windows would search for a relative path, and its loader does not accept forward slashes.
std::wstring whole(const std::string &path) {
  return wide(
      path_from([&](wchar_t *out, DWORD size) { return GetFullPathNameW(wide(path).c_str(), size, out, nullptr); }));
}

std::string path_of(HMODULE module) {
  return path_from([&](wchar_t *out, DWORD size) { return GetModuleFileNameW(module, out, size); });
}

std::optional<Facts> facts_of(int status, const struct _stat64 &found) {
  if (status != 0) {
    return {};
  }
  return Facts{(found.st_mode & _S_IFMT) == _S_IFREG, uint64_t(found.st_size)};
}

unsigned at_once(size_t length) { return length < 1u << 30 ? unsigned(length) : 1u << 30; }

} // namespace

std::optional<Facts> facts(const std::string &path) {
  struct _stat64 found;
  return facts_of(_wstat64(wide(path).c_str(), &found), found);
}

std::optional<Facts> facts(int file) {
  struct _stat64 found;
  return facts_of(_fstat64(file, &found), found);
}

int open_to_read(const std::string &path) { return _wopen(wide(path).c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT); }

int64_t read_at(int file, void *buffer, size_t length, uint64_t position) {
  OVERLAPPED place{};
  place.Offset = DWORD(position);
  place.OffsetHigh = DWORD(position >> 32);
  DWORD count = 0;
  if (!ReadFile(reinterpret_cast<HANDLE>(_get_osfhandle(file)), buffer, at_once(length), &count, &place)) {
    errno = EIO;
    return -1;
  }
  return count;
}

void close(int file) { _close(file); }

std::string library_file(const std::string &name) { return name + ".dll"; }

static HMODULE owner_of(const void *address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     static_cast<const wchar_t *>(address), &module);
  return module;
}

std::string file_of(const void *address) { return path_of(owner_of(address)); }

bool is_in_program(const void *address) { return owner_of(address) == GetModuleHandleW(nullptr); }

std::vector<std::string> unresolved_imports(const void *, bool (*)(const char *)) { return {}; }

void *function(const char *library, const char *name) {
  const HMODULE module = GetModuleHandleA(library);
  return module != nullptr ? reinterpret_cast<void *>(GetProcAddress(module, name)) : nullptr;
}

bool is_loaded_by_name(const std::string &name) { return GetModuleHandleW(wide(name).c_str()) != nullptr; }

std::vector<std::string> loaded_files() {
  std::vector<HMODULE> modules(4096);
  DWORD bytes = 0;
  K32EnumProcessModules(GetCurrentProcess(), modules.data(), DWORD(modules.size() * sizeof(HMODULE)), &bytes);
  std::vector<std::string> paths;
  while (paths.size() < modules.size() && paths.size() < bytes / sizeof(HMODULE)) {
    paths.push_back(path_of(modules[paths.size()]));
  }
  return paths;
}

bool is_loaded(const std::string &path) { return GetModuleHandleW(whole(path).c_str()) != nullptr; }

std::optional<std::string> load(const std::string &path) {
  // With this flag, the DLL's dependencies are also searched for in its own folder.
  if (LoadLibraryExW(whole(path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH) == nullptr) {
    return std::system_category().message(int(GetLastError()));
  }
  return {};
}

} // namespace tl::os
