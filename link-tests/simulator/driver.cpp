// The few functions of the driver that libtorch and this crate call. The library's SONAME is the driver's.

#include "simulator.hpp"

#include <cstdio>
#include <dlfcn.h>

using namespace simulator;

EXPORT Status cuInit(unsigned) { return success; }

EXPORT Status cuDriverGetVersion(int *version) { return give(version, 13020); }

EXPORT Status cuGetErrorString(Status, const char **text) { return give(text, "an error of the simulated driver"); }

// A package imports this even if it has no kernel.
EXPORT Status cuModuleUnload(void *) { return lacks("cuModuleUnload"); }

EXPORT Status cuDeviceGetCount(int *count) { return give(count, device_count); }

EXPORT Status cuDeviceGet(int *device, int ordinal) {
  return ordinal < 0 || ordinal >= device_count ? invalid_device : give(device, ordinal);
}

EXPORT Status cuDeviceGetName(char *name, int length, int device) {
  std::snprintf(name, size_t(length), "Simulated GPU %d", device);
  return success;
}

EXPORT Status cuDeviceTotalMem_v2(size_t *bytes, int) { return give(bytes, device_bytes); }

EXPORT Status cuDeviceGetAttribute(int *value, int attribute, int) {
  constexpr int multiprocessor_count = 16, major = 75;
  return give(value, attribute == major ? 9 : attribute == multiprocessor_count ? multiprocessors : 0);
}

EXPORT Status cudaDeviceGetAttribute(int *value, int attribute, int device) {
  return cuDeviceGetAttribute(value, attribute, device);
}

// A context's handle is its device's index plus 1.
EXPORT Status cuCtxGetCurrent(intptr_t *context) { return give(context, bound_context + 1); }

EXPORT Status cuCtxSetCurrent(intptr_t context) {
  bound_context = int(context) - 1;
  current_device = context == 0 ? current_device : bound_context;
  return success;
}

EXPORT Status cuDevicePrimaryCtxRetain(intptr_t *context, int device) {
  return without_context([&] {
    has_context[device] = true;
    return give(context, device + 1);
  });
}

EXPORT Status cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
  give(flags, 0);
  return without_context([&] { return give(is_active, has_context[device]); });
}

// libtorch asks for many functions at once. It gets null for those that are missing, and fails only if it needs one.
EXPORT Status cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long, int *outcome) {
  static void *const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  *function = dlsym(self, name);
  return give(outcome, *function == nullptr);
}

EXPORT Status cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned, unsigned long long flags,
                                               int *outcome) {
  return cudaGetDriverEntryPoint(name, function, flags, outcome);
}
