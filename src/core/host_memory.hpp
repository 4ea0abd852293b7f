#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace samebits {

struct FreeHostMemory {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
using HostArray = std::unique_ptr<T[], FreeHostMemory>;

/// `count * size`, or a MemoryError if that overflows.
std::int64_t byte_count(std::int64_t count, std::int64_t size);

/// Uninitialised, never null, and aligned to a cache line. Throws MemoryError.
void* allocate_host_bytes(std::int64_t bytes);

template <class T>
HostArray<T> allocate_host(std::int64_t count) {
  return HostArray<T>(static_cast<T*>(allocate_host_bytes(byte_count(count, sizeof(T)))));
}

}  // namespace samebits
