// Facts about the libtorch that this process has. They need none of libtorch's headers, so any release can give them.

#pragma once

#include "system.hpp"

#include <map>
#include <string>

namespace caffe2 {
// Every release exports this, but most wheels lack its header.
const std::map<std::string, std::string> &GetBuildOptions();
} // namespace caffe2

namespace tl {

// Returns a value that libtorch's own build recorded, such as TORCH_VERSION, or "" if there is none.
inline std::string loaded_option(const char *name) {
  const auto &options = caffe2::GetBuildOptions();
  const auto option = options.find(name);
  return option == options.end() ? "" : option->second;
}

// Looks up the address of data, because a function's address may be that of a PLT or import stub in the program.
inline std::string loaded_path() { return os::file_of(&caffe2::GetBuildOptions()); }

// Returns the folder of `loaded_path`, with a separator at its end.
inline std::string loaded_folder() {
  const std::string path = loaded_path();
  return path.substr(0, path.find_last_of("/\\") + 1);
}

} // namespace tl
