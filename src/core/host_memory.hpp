#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace samebits {

/// Asks for the memory that a loop will reach in `bytes`, which need not exist. The processor's own
/// guess keeps up only with loops that do next to nothing. GCC drops calls to a function that
/// only prefetches, unless it inlines them first.
[[gnu::always_inline]] inline void prefetch_ahead(const void* place, std::int64_t bytes = 8192) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past its array.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + bytes),
                     0, 2);
}

struct FreeHostMemory {
  /// What the heap gave, at or before the first element.
  void* block = nullptr;

  void operator()(void* /*first*/) const { std::free(block); }
};

template <class T>
using HostArray = std::unique_ptr<T[], FreeHostMemory>;

/// `count * size`, or a MemoryError if that overflows.
std::int64_t byte_count(std::int64_t count, std::int64_t size);

/// Uninitialised, never null, and aligned to a cache line. Throws MemoryError.
HostArray<std::byte> allocate_host_bytes(std::int64_t bytes);

template <class T>
HostArray<T> allocate_host(std::int64_t count) {
  HostArray<std::byte> bytes = allocate_host_bytes(byte_count(count, sizeof(T)));
  return {reinterpret_cast<T*>(bytes.release()), bytes.get_deleter()};
}

}  // namespace samebits
