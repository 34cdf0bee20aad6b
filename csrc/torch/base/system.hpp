// The shim's interface to the operating system. Paths are UTF-8 on Windows. A failure sets errno.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tl::os {

struct Facts {
  bool is_regular;
  uint64_t size;
};

std::optional<Facts> facts(const std::string &path);
std::optional<Facts> facts(int file);

// Returns a file descriptor, or -1. Opening a named pipe does not wait for a writer.
int open_to_read(const std::string &path);

// Returns the number of bytes that were read, or -1. Several threads may read one file at once.
int64_t read_at(int file, void *buffer, size_t length, uint64_t position);

void close(int file);

// Returns a shared library's file name on this system: libc10.so, c10.dll or libc10.dylib.
std::string library_file(const std::string &name);

// Returns the path of the library or program that contains the address.
std::string file_of(const void *address);

std::vector<std::string> loaded_files();
bool is_loaded(const std::string &path);
bool is_loaded_by_name(const std::string &name);

// Returns whether the address is in the program itself, and not in a shared library.
bool is_in_program(const void *address);

// Returns a function of a library that is already loaded under this name, or null.
void *function(const char *library, const char *name);

// Returns the weak imports that pass `test` and that no library defines, of the file that contains the address.
// Only Linux lets a file load with such imports.
std::vector<std::string> unresolved_imports(const void *address, bool (*test)(const char *name));

// Loads the library at `path`, and never unloads it. Returns the reason if that fails.
std::optional<std::string> load(const std::string &path);

} // namespace tl::os
