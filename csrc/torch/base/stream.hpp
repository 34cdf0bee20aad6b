#pragma once

#include "common.hpp"

#include <c10/core/Stream.h>

namespace tl {

inline c10::Stream to_stream(tl_stream stream) {
  return c10::Stream(c10::Stream::UNSAFE, to_usable_device(stream.device), stream.id);
}

inline tl_stream from_stream(c10::Stream stream) { return {from_device(stream.device()), stream.id()}; }

} // namespace tl
