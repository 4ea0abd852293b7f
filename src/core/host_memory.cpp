#include "core/host_memory.hpp"

#include <sys/mman.h>

#include <memory>

#include "core/text.hpp"

namespace samebits {

std::int64_t byte_count(std::int64_t count, std::int64_t size) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    throw MemoryError(concat("cannot allocate ", count, " elements of ", size, " bytes"));
  }
  return bytes;
}

HostArray<std::byte> allocate_host_bytes(std::int64_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t size = std::max<std::int64_t>(bytes, 1);
  void* block = nullptr;
  void* first = nullptr;
  if (size < kHugePage / 2) {
    if (posix_memalign(&block, kCacheLine, size) == 0) first = block;
  } else {
    // Stores that run just ahead of loads, modulo a page, stall them, and inputs tend to start just
    // past a page. We align here because the heap reuses freed memory only for a plain request.
    const std::size_t alignment = size < 2 * kHugePage ? kPage : kHugePage;
    std::size_t space = size + alignment;
    first = block = std::malloc(space);
    if (block != nullptr) std::align(alignment, size, first, space);
  }
  if (first == nullptr)
    throw MemoryError(concat("cannot allocate ", bytes, " bytes of host memory"));
#ifdef MADV_HUGEPAGE
  // First touch of small pages would cost more than most kernels that then fill them.
  if (size >= 2 * kHugePage) madvise(first, size, MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte*>(first), FreeHostMemory{block}};
}

}  // namespace samebits
