// An operator that has been looked up.

#pragma once

#include "../values/values.hpp"
#include "unboxed.hpp"

#include <ATen/core/dispatch/Dispatcher.h>

struct tl_op {
  tl_op(c10::OperatorHandle found, const tl::unboxed::Entry *entry)
      : handle(std::move(found)), schema(handle.schema()),
        unboxed(entry && entry->signature && entry->signature->count == schema.argument_count ? entry : nullptr) {}

  c10::OperatorHandle handle;
  tl::Schema schema;
  const tl::unboxed::Entry *unboxed;
};
