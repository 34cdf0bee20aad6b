// The choice among the kernels of `scaled_dot_product_attention`.

#include "accelerators.hpp"

namespace tl {
namespace {

struct AttentionKernel {
  tl_attention bit;
  bool (at::Context::*is_on)() const;
  void (at::Context::*turn)(bool);
};

const AttentionKernel attention_kernels[] = {
    {TL_ATTENTION_MATH, &at::Context::userEnabledMathSDP, &at::Context::setSDPUseMath},
    {TL_ATTENTION_FLASH, &at::Context::userEnabledFlashSDP, &at::Context::setSDPUseFlash},
#if TL_TORCH_AT_LEAST(2, 0)
    {TL_ATTENTION_EFFICIENT, &at::Context::userEnabledMemEfficientSDP, &at::Context::setSDPUseMemEfficient},
#endif
#if TL_TORCH_AT_LEAST(2, 3)
    {TL_ATTENTION_CUDNN, &at::Context::userEnabledCuDNNSDP, &at::Context::setSDPUseCuDNN},
#endif
};

} // namespace
} // namespace tl

tl_error *tl_attention_kernels(tl_attention *out) noexcept {
  return tl::returning(out, [] {
    tl_attention kernels = 0;
    for (const tl::AttentionKernel &kernel : tl::attention_kernels) {
      kernels |= (at::globalContext().*kernel.is_on)() ? kernel.bit : 0;
    }
    return kernels;
  });
}

tl_error *tl_set_attention_kernels(tl_attention kernels) noexcept {
  return tl::guarded([&] {
    if (kernels <= 0 || kernels >= 2 * TL_ATTENTION_CUDNN) {
      tl::fail(TL_ERROR_VALUE, c10::str(kernels, " is not a set of kernels: join TL_ATTENTION_ constants with |"));
    }
    if (kernels >> std::size(tl::attention_kernels) != 0) {
      const bool has_cudnn = kernels & TL_ATTENTION_CUDNN;
      tl::fail_too_old(has_cudnn ? "attention by cuDNN" : "memory-efficient attention", has_cudnn ? "2.3" : "2.0");
    }
    for (const tl::AttentionKernel &kernel : tl::attention_kernels) {
      (at::globalContext().*kernel.turn)(kernels & kernel.bit);
    }
  });
}
