// Facts about the libtorch that the build found. The generated unit that defines `built` also holds the anchors, so
// whatever links the shim links the anchors too.

#pragma once

#include "../../include/tensorlink/torch/device.h"

namespace tl {

// A range of compute capabilities that cannot run the install's kernels, with the advice for such a GPU.
struct UnsupportedGpus {
  uint32_t first;
  uint32_t last;
  const char *advice;
};

// A part of the name of an operator or a dispatch key, with the group of registrars that has it.
struct GroupWord {
  const char *word;
  const char *group;
};

// Each array ends with an element whose strings are null.
struct Built {
  const char *version;
  const char *variant;
  const char *lib_dir;
  // Bit sets of backends, indexed by tl_device_type.
  uint32_t installed;
  uint32_t linked;
  // Whether libtorch was loaded at run time. If so, every field except `version` describes the loaded libtorch.
  bool is_loaded;
  // A message for each backend that will lack a file when it opens that.
  const char *const *lacks;
  // The GPU architectures that the install has kernels for, in words. It is empty if they are not known.
  const char *kernels;
  const UnsupportedGpus *unsupported_gpus;
  // The groups of a static link, and the operators of one with a list, separated by commas. Otherwise they are empty.
  const char *static_groups;
  const char *static_operators;
  const GroupWord *group_words;
  // Why no call may reach libtorch, or null. It is set at the start of a plug-in that got another libtorch.
  const char *refusal = nullptr;
};

extern Built built;

} // namespace tl
