// What the build knew. The generated unit that defines it also holds the
// anchors, so whatever links the shim links those too.

#pragma once

#include "../../include/tensorlink/torch/device.h"

namespace tl {

struct Built {
  const char *version;
  const char *variant;
  const char *lib_dir;
  const char *static_groups;
  // One bit for each tl_device_type.
  uint32_t installed;
  uint32_t linked;
  // Whether libtorch was chosen at run time. All but the version is then of the one that was loaded.
  bool is_loaded;
};

extern Built built;

} // namespace tl
