#include "../base/common.hpp"

#include <c10/core/DeviceGuard.h>

#include <charconv>
#include <cstring>
#include <limits>
#include <string_view>

struct tl_device_guard {
  c10::DeviceGuard guard;
};

namespace tl {
namespace {

static_assert(TL_DEVICE_CPU == int(c10::DeviceType::CPU));
static_assert(TL_DEVICE_CUDA == int(c10::DeviceType::CUDA));
static_assert(TL_DEVICE_VULKAN == int(c10::DeviceType::Vulkan));
static_assert(TL_DEVICE_XPU == int(c10::DeviceType::XPU));
static_assert(TL_DEVICE_MPS == int(c10::DeviceType::MPS));
static_assert(TL_DEVICE_META == int(c10::DeviceType::Meta));

constexpr std::pair<tl_device_type, const char *> device_names[] = {
    {TL_DEVICE_CPU, "cpu"},       {TL_DEVICE_CUDA, "cuda"}, {TL_DEVICE_MPS, "mps"},
    {TL_DEVICE_VULKAN, "vulkan"}, {TL_DEVICE_XPU, "xpu"},   {TL_DEVICE_META, "meta"},
};

constexpr std::pair<tl_device_type, int32_t> tch_codes[] = {
    {TL_DEVICE_CPU, -1}, {TL_DEVICE_MPS, -2}, {TL_DEVICE_VULKAN, -3}};

constexpr int32_t max_index = std::numeric_limits<int8_t>::max();
constexpr size_t max_device_text = 64;

std::string device_text(tl_device device) {
  return device_type_name(device.kind) + (device.index < 0 ? "" : ":" + std::to_string(device.index));
}

tl_device parse_device(const char *typed) {
  std::string text(typed, strnlen(typed, max_device_text + 1));
  if (text.size() > max_device_text) {
    fail(TL_ERROR_VALUE, "a device's name has at most " + std::to_string(max_device_text) + " bytes");
  }
  text.erase(text.find_last_not_of(" \t\r\n") + 1).erase(0, text.find_first_not_of(" \t\r\n"));
  for (char &letter : text) {
    letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
  }
  const size_t colon = text.find(':');
  const char *end = text.data() + text.size();
  int32_t index = -1;
  bool valid = true;
  if (colon != text.npos) {
    const auto read = std::from_chars(text.data() + colon + 1, end, index);
    valid = read.ec == std::errc() && read.ptr == end && index >= 0;
  }
  for (const auto &[kind, name] : device_names) {
    if (valid && std::string_view(text).substr(0, colon) == name) {
      return from_device(to_device({kind, index}));
    }
  }
  fail(TL_ERROR_VALUE,
       "\"" + std::string(typed) +
           "\" is not a device: use cpu, cuda, mps, vulkan, xpu or meta, with an optional index as in cuda:1");
}

} // namespace

const char *device_type_name(tl_device_type kind) {
  for (const auto &[known, name] : device_names) {
    if (known == kind) {
      return name;
    }
  }
  fail(TL_ERROR_VALUE, std::to_string(kind) + " is not a device type: use a TL_DEVICE_ constant");
}

c10::Device to_device(tl_device device) {
  const char *name = device_type_name(device.kind);
  const int32_t last = device.kind == TL_DEVICE_CPU ? 0 : max_index;
  if (device.index < -1 || device.index > last) {
    fail(TL_ERROR_VALUE,
         std::to_string(device.index) + " is not an index of a " + name + " device: use -1 to " + std::to_string(last));
  }
  return {c10::DeviceType(device.kind), c10::DeviceIndex(device.index)};
}

tl_device from_device(c10::Device device) { return {tl_device_type(device.type()), device.index()}; }

} // namespace tl

tl_error *tl_device_parse(const char *text, tl_device *out) noexcept {
  return tl::returning(out, [&] { return tl::parse_device(&TL_DEREF(text)); });
}

tl_error *tl_device_to_string(tl_device device, tl_string **out) noexcept {
  return tl::returning(out, [&] { return tl::new_string(tl::device_text(tl::from_device(tl::to_device(device)))); });
}

tl_error *tl_device_from_tch(int32_t code, tl_device *out) noexcept {
  return tl::returning(out, [&]() -> tl_device {
    for (const auto &[kind, known] : tl::tch_codes) {
      if (known == code) {
        return {kind, -1};
      }
    }
    if (code < 0 || code > tl::max_index) {
      tl::fail(TL_ERROR_VALUE, std::to_string(code) + " is not a device in tch's form: use -3 to 127");
    }
    return {TL_DEVICE_CUDA, code};
  });
}

tl_error *tl_device_to_tch(tl_device device, int32_t *out) noexcept {
  return tl::returning(out, [&]() -> int32_t {
    if (tl::to_device(device).is_cuda()) {
      if (device.index >= 0 || tl::usable_devices(TL_DEVICE_CUDA) == 0) {
        return std::max(device.index, 0);
      }
      return c10::impl::getDeviceGuardImpl(c10::kCUDA)->getDevice().index();
    }
    for (const auto &[kind, code] : tl::tch_codes) {
      if (kind == device.kind && device.index <= 0) {
        return code;
      }
    }
    tl::fail(TL_ERROR_VALUE, "tch has no number for the device " + tl::device_text(device));
  });
}

tl_error *tl_device_current(tl_device_type kind, tl_device *out) noexcept {
  return tl::returning(out, [&] {
    return tl::from_device(c10::impl::getDeviceGuardImpl(tl::to_usable_device({kind, -1}).type())->getDevice());
  });
}

tl_error *tl_device_guard_new(tl_device device, tl_device_guard **out) noexcept {
  return tl::returning(out, [&] { return new tl_device_guard{c10::DeviceGuard(tl::to_usable_device(device))}; });
}

void tl_device_guard_free(tl_device_guard *guard) noexcept { delete guard; }
