// Says which optional parts libtorch was built with.

#include "tensors.hpp"

#include <ATen/Context.h>

namespace tl {
namespace {

constexpr std::pair<std::string_view, int64_t (*)()> capabilities[] = {
    {"openmp", [] { return int64_t(at::Context::hasOpenMP()); }},
    {"mkl", [] { return int64_t(at::Context::hasMKL()); }},
    {"mkldnn", [] { return int64_t(at::Context::hasMKLDNN()); }},
    {"lapack", [] { return int64_t(at::Context::hasLAPACK()); }},
    {"cuda", [] { return int64_t(at::Context::hasCUDA()); }},
    {"cudart", [] { return int64_t(at::Context::hasCUDART()); }},
    {"cudart_version", [] { return int64_t(at::Context::versionCUDART()); }},
    {"cudnn", [] { return int64_t(at::Context::hasCuDNN()); }},
    {"cudnn_version", [] { return int64_t(at::Context::versionCuDNN()); }},
    {"cusolver", [] { return int64_t(at::Context::hasCuSOLVER()); }},
    {"magma", [] { return int64_t(at::Context::hasMAGMA()); }},
    {"hip", [] { return int64_t(at::Context::hasHIP()); }},
    {"mps", [] { return int64_t(at::Context::hasMPS()); }},
    {"ipu", [] { return int64_t(at::Context::hasIPU()); }},
    {"xla", [] { return int64_t(at::Context::hasXLA()); }},
    {"lazy", [] { return int64_t(at::Context::hasLazy()); }},
    // The device type that libtorch called ORT before 2.4 has kept its number.
    {"maia", [] { return int64_t(c10::impl::hasDeviceGuardImpl(c10::DeviceType(8))); }},
};

} // namespace
} // namespace tl

tl_error *tl_capability(const char *name, int64_t *out) noexcept {
  return tl::returning(out, [&] {
    const std::string wanted = TL_TEXT(name);
    std::string names;
    for (const auto &[known, read] : tl::capabilities) {
      if (known == wanted) {
        return read();
      }
      names.append(" ").append(known);
    }
    tl::fail(TL_ERROR_NOT_FOUND, "\"" + wanted + "\" is not a capability; use one of:" + names);
  });
}
