// The switches of TorchScript's executor.

#include "module.hpp"

#include <torch/csrc/jit/passes/tensorexpr_fuser.h>
#if !TL_TORCH_AT_LEAST(2, 2)
#include <torch/csrc/jit/codegen/cuda/interface.h>
#endif

namespace tl {
namespace {

#if TL_TORCH_AT_LEAST(2, 2)
bool is_nvfuser_on() { return false; }

void set_nvfuser(bool enabled) {
  if (enabled) {
    fail(TL_ERROR_UNSUPPORTED, c10::str("nvFuser was removed in libtorch 2.2, and this is ", built.version));
  }
}
#else
bool is_nvfuser_on() { return torch::jit::fuser::cuda::isEnabled(); }

void set_nvfuser(bool enabled) { torch::jit::fuser::cuda::setEnabled(enabled); }
#endif

[[noreturn]] void fail_script_flag(tl_script_flag flag) {
  fail(TL_ERROR_VALUE, std::to_string(flag) + " is not a switch: use a TL_SCRIPT_ constant");
}

} // namespace
} // namespace tl

tl_error *tl_script_flag_get(tl_script_flag flag, bool *out) noexcept {
  return tl::returning(out, [&] {
    switch (flag) {
    case TL_SCRIPT_OPTIMIZE:
      return torch::jit::getGraphExecutorOptimize();
    case TL_SCRIPT_PROFILE:
      return torch::jit::getProfilingMode().load();
    case TL_SCRIPT_FUSER:
      return torch::jit::tensorExprFuserEnabled();
    case TL_SCRIPT_NVFUSER:
      return tl::is_nvfuser_on();
    default:
      tl::fail_script_flag(flag);
    }
  });
}

tl_error *tl_script_flag_set(tl_script_flag flag, bool enabled) noexcept {
  return tl::guarded([&] {
    switch (flag) {
    case TL_SCRIPT_OPTIMIZE:
      return torch::jit::setGraphExecutorOptimize(enabled);
    case TL_SCRIPT_PROFILE:
      return torch::jit::getProfilingMode().store(enabled);
    case TL_SCRIPT_FUSER:
      return torch::jit::setTensorExprFuserEnabled(enabled);
    case TL_SCRIPT_NVFUSER:
      return tl::set_nvfuser(enabled);
    default:
      tl::fail_script_flag(flag);
    }
  });
}
