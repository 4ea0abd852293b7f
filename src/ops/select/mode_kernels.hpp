#pragma once

#include <cstdint>

#include "ops/select/backends.hpp"

namespace samebits {

/// Up to this many possible keys, comparing every vector with each beats a table of counters.
inline constexpr std::int64_t kFewKeys = 32;

template <class Key>
std::int32_t count_copies(const Key* keys, std::int32_t count, Key key) {
  std::int32_t copies = 0;
  for (std::int32_t i = 0; i < count; ++i) copies += keys[i] == key ? 1 : 0;
  return copies;
}

/// The first two read padded key buffers.
template <class Key>
struct ModeKernels {
  Tally (*longest_run)(const Key* sorted, std::int64_t count, ModeTies);
  /// Adds to `counts[key - range.low]`, for a range of at most kFewKeys.
  void (*count_few)(const Key* keys, std::int64_t count, KeyRange range, std::int64_t* counts);
  decltype(&count_copies<Key>) copies;
};

/// Specialised in select_portable.cpp and mode_simd.cpp, for 32-bit and 64-bit keys.
template <Isa kIsa, class Key>
ModeKernels<Key> mode_kernels();

}  // namespace samebits
