#pragma once

#include "../values/file.hpp"
#include "../values/values.hpp"

#include <torch/csrc/jit/api/module.h>

struct tl_module {
  torch::jit::Module module;
};
