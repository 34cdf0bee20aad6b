// Facts about the libtorch that the build found. The generated unit that defines `built` also holds the anchors, so
// whatever links the shim links the anchors too.

#pragma once

#include "../../include/tensorlink/torch/device.h"

#include <string>
#include <vector>

namespace tl {

struct Built {
  const char *version;
  const char *variant;
  const char *lib_dir;
  const char *static_groups;
  // Bit sets of backends, indexed by tl_device_type.
  uint32_t installed;
  uint32_t linked;
  // Whether libtorch was loaded at run time. If so, every field except `version` describes the loaded libtorch.
  bool is_loaded;
  // Lines of a key, a space and a value. crates/locate/src/torch/record.rs describes them.
  const char *record;
  // Why no call may reach libtorch, or null. It is set at the start of a plug-in whose libtorch does not fit.
  const char *refusal;
  // The operators of a static link with a list, separated by commas. It is empty for any other link.
  const char *static_operators = "";
};

extern Built built;

// Returns the values of the record's lines that have this key.
inline std::vector<std::string> recorded(const std::string &key) {
  const std::string record = std::string("\n") + built.record, start = "\n" + key + " ";
  std::vector<std::string> values;
  for (size_t at = record.find(start); at != record.npos; at = record.find(start, at + 1)) {
    const size_t value = at + start.size();
    values.push_back(record.substr(value, record.find('\n', value) - value));
  }
  return values;
}

} // namespace tl
