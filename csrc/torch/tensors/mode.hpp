#pragma once

#include "../common.hpp"

struct tl_mode {
  virtual ~tl_mode() = default;
};
