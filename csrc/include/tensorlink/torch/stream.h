#ifndef TENSORLINK_TORCH_STREAM_H
#define TENSORLINK_TORCH_STREAM_H

#include "device.h"

/// A queue of work on a device. libtorch never destroys its streams, so there is nothing to free. Use only streams that
/// this API returned.
typedef struct tl_stream {
  /// The stream's device.
  tl_device device;
  /// libtorch's ID for the stream.
  int64_t id;
} tl_stream;

#endif
