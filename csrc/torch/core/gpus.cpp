// Compares each CUDA device with the architectures that libtorch has kernels for.

#include "../base/common.hpp"
#include "../base/loaded.hpp"

#include <algorithm>

namespace tl {
namespace {

// Returns whether the loaded libtorch is for another release of CUDA than the one that the record describes.
bool is_other_variant() {
  std::string release = loaded_option("CUDA_VERSION");
  release.erase(std::remove(release.begin(), release.end(), '.'), release.end());
  return !release.empty() && built.variant != "cu" + release && built.variant != std::string("cuda");
}

std::optional<GpuProblem> gpu_problem(int index) {
  const int capability = compute_capability(index);
  if (capability == 0 || is_other_variant()) {
    return {};
  }
  for (const UnsupportedGpus *range = built.unsupported_gpus; range->advice != nullptr; ++range) {
    if (range->first <= uint32_t(capability) && uint32_t(capability) <= range->last) {
      return GpuProblem{"cuda:" + std::to_string(index) + " is sm_" + std::to_string(capability) +
                            ", and this libtorch has kernels only for " + built.kernels,
                        range->advice};
    }
  }
  return {};
}

} // namespace

// This asks the driver, which libtorch has loaded by now, and so needs no context on the device.
int compute_capability(int index) {
#ifdef _WIN32
  const char *driver = "nvcuda.dll";
#else
  const char *driver = "libcuda.so.1";
#endif
  const auto get = reinterpret_cast<int (*)(int *, int)>(os::function(driver, "cuDeviceGet"));
  const auto attribute = reinterpret_cast<int (*)(int *, int, int)>(os::function(driver, "cuDeviceGetAttribute"));
  constexpr int major_attribute = 75, minor_attribute = 76;
  int device = 0, major = 0, minor = 0;
  const bool is_known = get && attribute && get(&device, index) == 0 &&
                        attribute(&major, major_attribute, device) == 0 &&
                        attribute(&minor, minor_attribute, device) == 0;
  return is_known ? major * 10 + minor : 0;
}

const std::vector<std::optional<GpuProblem>> &gpu_problems(int32_t count) {
  // libtorch counts the devices once, so every call has the same count.
  static const auto *all = [&] {
    auto *found = new std::vector<std::optional<GpuProblem>>;
    for (int32_t index = 0; index < count; ++index) {
      found->push_back(gpu_problem(index));
    }
    return found;
  }();
  return *all;
}

} // namespace tl
