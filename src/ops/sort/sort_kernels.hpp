#pragma once

#include <cstdint>

#include "cpu/isa.hpp"
#include "ops/sort/keys.hpp"

namespace samebits {

/// Key buffers need this many readable keys past their end, so that kernels load whole vectors.
inline constexpr std::int64_t kKeyPadding = 256;

/// Writes the widened keys of `count` (at least 1) consecutive elements, and returns their range.
using LoadKeys = KeyRange (*)(const void* elements, std::int64_t count, const KeyCodec&,
                              void* keys);

template <class Key>
struct SortKernels {
  /// Sorts `keys`, which lie in `range`, and overwrites as many in `spare`.
  void (*sort)(Key* keys, Key* spare, std::int64_t count, KeyRange range);
  /// Copies the keys to `to`, those up to `pivot` first, and returns how many those are.
  std::int64_t (*partition)(const Key* from, Key* to, std::int64_t count, Key pivot);
};

// Specialised in sort_portable.cpp and sort_simd.cpp, for 32-bit and 64-bit keys.
template <Isa kIsa>
LoadKeys key_loader(const KeyCodec& codec);
template <Isa kIsa, class Key>
SortKernels<Key> sort_kernels();

}  // namespace samebits
