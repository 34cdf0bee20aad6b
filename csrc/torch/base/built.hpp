// Facts about the libtorch that the build found. The generated unit that defines `built` also holds the anchors, so
// whatever links the shim links the anchors too.

#pragma once

#include "../../include/tensorlink/torch/device.h"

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
};

extern Built built;

} // namespace tl
