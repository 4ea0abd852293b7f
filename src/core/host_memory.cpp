#include "core/host_memory.hpp"

#include <sys/mman.h>

#include "core/text.hpp"

namespace samebits {

std::int64_t byte_count(std::int64_t count, std::int64_t size) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    throw MemoryError(concat("cannot allocate ", count, " elements of ", size, " bytes"));
  }
  return bytes;
}

void* allocate_host_bytes(std::int64_t bytes) {
  constexpr std::int64_t kCacheLine = 64;
  constexpr std::int64_t kHugePage = std::int64_t{2} << 20;
  // First touch of small pages would cost more than most kernels that then fill them.
  const bool huge = bytes >= 2 * kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kCacheLine, std::max<std::int64_t>(bytes, 1)) !=
      0) {
    throw MemoryError(concat("cannot allocate ", bytes, " bytes of host memory"));
  }
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace samebits
