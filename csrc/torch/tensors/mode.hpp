#pragma once

#include "../base/common.hpp"

struct tl_mode {
  virtual ~tl_mode() = default;
};
