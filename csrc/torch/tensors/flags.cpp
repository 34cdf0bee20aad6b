// The switches of the whole process that trade exactness or repeatability for speed.

#include "tensors.hpp"

#include <ATen/Context.h>

namespace tl {
namespace {

[[noreturn]] void fail_flag(tl_flag flag) {
  fail(TL_ERROR_VALUE, std::to_string(flag) + " is not a flag: use a TL_FLAG_ constant");
}

static_assert(int(at::Float32MatmulPrecision::HIGHEST) == TL_PRECISION_HIGHEST &&
              int(at::Float32MatmulPrecision::MEDIUM) == TL_PRECISION_MEDIUM);

} // namespace
} // namespace tl

tl_error *tl_flag_get(tl_flag flag, bool *out) noexcept {
  return tl::returning(out, [&] {
    const at::Context &context = at::globalContext();
    switch (flag) {
    case TL_FLAG_DETERMINISTIC:
      return context.deterministicAlgorithms();
    case TL_FLAG_DETERMINISTIC_WARN_ONLY:
      return context.deterministicAlgorithmsWarnOnly();
    case TL_FLAG_CUDNN_BENCHMARK:
      return context.benchmarkCuDNN();
    case TL_FLAG_CUDNN_DETERMINISTIC:
      return context.deterministicCuDNN();
    case TL_FLAG_CUDNN_TF32:
      return context.allowTF32CuDNN();
    default:
      tl::fail_flag(flag);
    }
  });
}

tl_error *tl_flag_set(tl_flag flag, bool enabled) noexcept {
  return tl::guarded([&] {
    at::Context &context = at::globalContext();
    switch (flag) {
    case TL_FLAG_DETERMINISTIC:
      return context.setDeterministicAlgorithms(enabled, context.deterministicAlgorithmsWarnOnly());
    case TL_FLAG_DETERMINISTIC_WARN_ONLY:
      return context.setDeterministicAlgorithms(context.deterministicAlgorithms(), enabled);
    case TL_FLAG_CUDNN_BENCHMARK:
      return context.setBenchmarkCuDNN(enabled);
    case TL_FLAG_CUDNN_DETERMINISTIC:
      return context.setDeterministicCuDNN(enabled);
    case TL_FLAG_CUDNN_TF32:
      return context.setAllowTF32CuDNN(enabled);
    default:
      tl::fail_flag(flag);
    }
  });
}

tl_error *tl_matmul_precision(tl_precision *out) noexcept {
  return tl::returning(out, [] { return tl_precision(at::globalContext().float32MatmulPrecision()); });
}

tl_error *tl_set_matmul_precision(tl_precision precision) noexcept {
  return tl::guarded([&] {
    constexpr const char *names[] = {"highest", "high", "medium"};
    if (precision < TL_PRECISION_HIGHEST || precision > TL_PRECISION_MEDIUM) {
      tl::fail(TL_ERROR_VALUE, std::to_string(precision) + " is not a precision: use a TL_PRECISION_ constant");
    }
    at::globalContext().setFloat32MatmulPrecision(names[precision]);
  });
}

tl_error *tl_set_quantized_engine(const char *name) noexcept {
  return tl::guarded([&] {
    // In the order of `c10::QEngine`.
    constexpr const char *names[] = {"none", "fbgemm", "qnnpack", "onednn", "x86"};
    const std::string wanted = TL_TEXT(name);
    std::string choices;
    for (const c10::QEngine engine : at::globalContext().supportedQEngines()) {
      const char *known = size_t(engine) < std::size(names) ? names[size_t(engine)] : nullptr;
      if (known != nullptr && wanted == known) {
        return at::globalContext().setQEngine(engine);
      }
      choices += known != nullptr ? c10::str(" ", known) : "";
    }
    tl::fail(TL_ERROR_UNSUPPORTED, "this libtorch has no quantized engine \"" + wanted + "\"; it has:" + choices);
  });
}
