// Compares what a package was built for, as its metadata says, with this machine.

#pragma once

#include "text.hpp"

#include <c10/core/impl/VirtualGuardImpl.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace tl::aoti {

// These are the names that Python's `sys.platform` and `platform.machine()` give.
#if defined(_WIN32)
constexpr std::string_view platform = "win32";
#elif defined(__APPLE__)
constexpr std::string_view platform = "darwin";
#else
constexpr std::string_view platform = "linux";
#endif
#if defined(__x86_64__) || defined(_M_X64)
constexpr std::string_view machines = "x86_64 AMD64";
#elif defined(__aarch64__) || defined(_M_ARM64)
constexpr std::string_view machines = "aarch64 arm64 ARM64";
#else
constexpr std::string_view machines = "";
#endif

// Returns whether the processor has each instruction set that is known here, by the name that Inductor gives it.
inline std::map<std::string, bool> instruction_sets() {
#if defined(__x86_64__) && defined(__GNUC__)
  unsigned a = 0, b = 0, c = 0, d = 0;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  constexpr unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
  return {{"AVX2", b & bit_AVX2},
          {"AVX512", (b & avx512) == avx512},
          {"AVX512_VNNI", c >> 11 & 1},
          {"AMX_TILE", d >> 24 & 1}};
#else
  return {};
#endif
}

// Linux kills a process that uses AMX without having asked. In Python, Inductor asks when it picks the instruction set.
inline void ask_for_amx() {
#if defined(__linux__) && defined(__x86_64__)
  constexpr int request_permission = 0x1023, tile_data = 18;
  syscall(SYS_arch_prctl, request_permission, tile_data);
#endif
}

// Returns why the package's code cannot run on this processor, or "" if it can. `kernels` is the source of that code.
inline std::string processor_misfit(Metadata metadata, std::string_view kernels) {
  const std::string system = metadata["AOTI_PLATFORM"], machine = metadata["AOTI_MACHINE"];
  if ((!system.empty() && system != platform) || (!machines.empty() && !contains(machines, machine))) {
    return c10::str("it was built for ", system, " on ", machine, ", and this is ", platform, " on ",
                    before(machines, " "), "\n  help:    compile it on a machine like this one");
  }
  std::string here, lacking;
  for (const auto &[name, is_here] : instruction_sets()) {
    // A compiler never uses AMX by itself, so only kernels that name it need it.
    const bool is_needed = contains(" " + metadata["AOTI_CPU_ISA"] + " ", " " + name + " ") &&
                           (name != "AMX_TILE" || contains(kernels, "AMXState"));
    (is_here ? here : lacking) += is_here || is_needed ? " " + name : "";
    if (is_needed && is_here && name == "AMX_TILE") {
      ask_for_amx();
    }
  }
  return lacking.empty()
             ? ""
             : "it needs the instructions" + lacking + ", and this processor has" + (here.empty() ? " no AVX2" : here) +
                   "\n  help:    compile it here; or for AVX2, with the options cpp.simdlen=256 and "
                   "cpp.march=\"x86-64-v3\"";
}

// Returns the device on which the package runs. Fails if it is not usable, or if the package has cubins for another
// GPU.
inline c10::Device chosen_device(Metadata metadata, int32_t index, bool has_cubins) {
  const c10::DeviceType type = c10::Device(metadata["AOTI_DEVICE_KEY"]).type();
  if (type == c10::kCPU) {
    if (index > 0) {
      fail(TL_ERROR_VALUE, c10::str("it was built for the CPU, so it cannot run on the device with index ", index));
    }
    return type;
  }
  c10::Device device(type);
  try {
    device = to_usable_device({from_device(device).kind, index});
  } catch (Failure &failure) {
    failure.message = "it was built for " + device.str() + ", but " + failure.message;
    throw;
  }
  device = device.has_index() ? device : c10::impl::VirtualGuardImpl(type).getDevice();
  // A cubin runs on GPUs of its own generation, from its own minor release on.
  const int64_t wanted = number(metadata["AOTI_COMPUTE_CAPABILITY"]).value_or(0);
  const int found = type == c10::kCUDA && has_cubins ? compute_capability(device.index()) : 0;
  if (wanted > 0 && found > 0 && (found / 10 != wanted / 10 || found < wanted)) {
    fail(TL_ERROR_UNSUPPORTED, c10::str("it was built for sm_", wanted, ", and ", device.str(), " is sm_", found,
                                        "\n  help:    compile it on a GPU like this one"));
  }
  return device;
}

} // namespace tl::aoti
