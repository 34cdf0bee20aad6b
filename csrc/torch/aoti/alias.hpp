#pragma once

#include "../base/tensor.hpp"

namespace tl::aoti {

// Returns a tensor over the same memory, which it does not own. It passes `context` to `deleter` when it is freed.
at::Tensor alias_of(const at::Tensor &tensor, void (*deleter)(void *), void *context);

} // namespace tl::aoti
