#pragma once

#include "../values/file.hpp"
#include "../values/values.hpp"

#include <torch/csrc/jit/api/module.h>

struct tl_module {
  torch::jit::Module module;
};

namespace tl {

// Fails unless `name` is a valid identifier, because a saved module stores its names in source code.
std::string identifier(std::string name);

} // namespace tl
