#ifndef TENSORLINK_TORCH_STREAM_H
#define TENSORLINK_TORCH_STREAM_H

#include "device.h"

/// A queue of work on a device. libtorch keeps its streams for good, so there is nothing to free.
/// Use only those that it gave you.
typedef struct tl_stream {
  /// Its device.
  tl_device device;
  /// libtorch's number for it.
  int64_t id;
} tl_stream;

#endif
