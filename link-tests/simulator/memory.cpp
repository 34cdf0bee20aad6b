// Device memory, pinned memory, and the copies between them.

#include "simulator.hpp"

#include <cstring>
#include <map>
#include <sys/mman.h>

using namespace simulator;

namespace {

constexpr int pinned = -1;

struct Allocation {
  size_t length;
  // The device's index, or `pinned`.
  int device;
  // Where the bytes are. The addresses of device memory allow no access, so host code that uses one crashes.
  char *bytes;
};

using Allocations = std::map<char *, Allocation>;
size_t used[device_count] = {};

// Returns the allocation that contains an address, or null for the host's ordinary memory.
const Allocations::value_type *find(const void *address) {
  auto &all = lasting<Allocations>();
  auto after = all.upper_bound(static_cast<char *>(const_cast<void *>(address)));
  if (after == all.begin()) {
    return nullptr;
  }
  --after;
  return address < after->first + after->second.length ? &*after : nullptr;
}

// Returns where the bytes at an address are, or null if they run past the end of their allocation.
char *bytes_at(const void *address, size_t length) {
  char *start = static_cast<char *>(const_cast<void *>(address));
  const auto *found = find(address);
  if (found == nullptr) {
    return start;
  }
  const auto offset = size_t(start - found->first);
  return offset + length <= found->second.length ? found->second.bytes + offset : nullptr;
}

char *map(size_t length, int access) {
  return static_cast<char *>(mmap(nullptr, length, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

// As in CUDA, a copy from pageable memory takes its bytes at once, and one to pageable memory waits for the stream.
Status copy(void *target, const void *source, size_t length, Stream &stream) {
  char *to = bytes_at(target, length);
  const char *from = bytes_at(source, length);
  if (to == nullptr || from == nullptr) {
    return length == 0 ? success : invalid_value;
  }
  if (find(source) == nullptr && !stream.is_capturing()) {
    stream.add(
        [to, staged = std::vector<char>(from, from + length)] { std::memcpy(to, staged.data(), staged.size()); });
  } else {
    stream.add([=] { std::memmove(to, from, length); });
  }
  return find(target) == nullptr ? stream.synchronize() : success;
}

// Freeing memory waits for the work that may use it.
Status release(void *address) {
  auto &all = lasting<Allocations>();
  const auto found = all.find(static_cast<char *>(address));
  if (found == all.end()) {
    return address == nullptr ? success : invalid_value;
  }
  const Allocation allocation = found->second;
  for (int device = 0; device < device_count; ++device) {
    if (const Status status = synchronize_device(device); status != success) {
      return status;
    }
  }
  all.erase(found);
  munmap(allocation.bytes, allocation.length);
  if (allocation.device != pinned) {
    munmap(address, allocation.length);
    used[allocation.device] -= allocation.length;
  }
  return success;
}

} // namespace

EXPORT Status cudaMalloc(char **address, size_t length) {
  return in_context([&] {
    if (length > device_bytes - used[current_device]) {
      return out_of_memory;
    }
    *address = length == 0 ? nullptr : map(length, PROT_NONE);
    if (length > 0) {
      lasting<Allocations>()[*address] = {length, current_device, map(length, PROT_READ | PROT_WRITE)};
      used[current_device] += length;
    }
    return success;
  });
}

EXPORT Status cudaHostAlloc(char **address, size_t length, unsigned) {
  return in_context([&] {
    *address = length == 0 ? nullptr : map(length, PROT_READ | PROT_WRITE);
    if (length > 0) {
      lasting<Allocations>()[*address] = {length, pinned, *address};
    }
    return success;
  });
}

EXPORT Status cudaMallocHost(char **address, size_t length) { return cudaHostAlloc(address, length, 0); }

EXPORT Status cudaFree(void *address) {
  return in_context([&] { return release(address); });
}

EXPORT Status cudaFreeHost(void *address) { return cudaFree(address); }

EXPORT Status cudaMemGetInfo(size_t *available, size_t *total) {
  return in_context([&] {
    give(available, device_bytes - used[current_device]);
    return give(total, device_bytes);
  });
}

struct PointerAttributes {
  int kind, device;
  const void *on_device, *on_host;
};

EXPORT Status cudaPointerGetAttributes(PointerAttributes *attributes, const void *address) {
  constexpr int unregistered = 0, host = 1, device = 2;
  return in_context([&] {
    const auto *found = find(address);
    if (found == nullptr) {
      return give(attributes, PointerAttributes{unregistered, -2, nullptr, address});
    }
    if (found->second.device == pinned) {
      return give(attributes, PointerAttributes{host, 0, address, address});
    }
    return give(attributes, PointerAttributes{device, found->second.device, address, nullptr});
  });
}

EXPORT Status cudaMemcpyAsync(void *target, const void *source, size_t length, int, Stream *stream) {
  return in_context([&] { return copy(target, source, length, stream_of(stream)); });
}

EXPORT Status cudaMemcpyPeerAsync(void *target, int, const void *source, int, size_t length, Stream *stream) {
  return cudaMemcpyAsync(target, source, length, 0, stream);
}

EXPORT Status cudaMemcpy(void *target, const void *source, size_t length, int) {
  return in_context([&] {
    const Status status = copy(target, source, length, stream_of(nullptr));
    return status == success ? stream_of(nullptr).synchronize() : status;
  });
}

EXPORT Status cudaMemsetAsync(void *target, int value, size_t length, Stream *stream) {
  return in_context([&] {
    char *to = bytes_at(target, length);
    if (to == nullptr) {
      return length == 0 ? success : invalid_value;
    }
    stream_of(stream).add([=] { std::memset(to, value, length); });
    return success;
  });
}

// Unlike the runtime, the driver does not make a context current by itself.
EXPORT Status cuMemGetInfo_v2(size_t *available, size_t *total) {
  return bound_context < 0 ? invalid_context : cudaMemGetInfo(available, total);
}
