#pragma once

#include <cstdint>
#include <limits>

#include "ops/sort/keys.hpp"

// Plain loops for sort_kernels.hpp. The vector kernels use them too, for very short inputs.
namespace samebits::portable {

template <class Reader>
KeyRange load_keys(const void* elements, std::int64_t count, const KeyCodec& codec, void* keys) {
  KeyRange range{std::numeric_limits<std::int64_t>::max(),
                 std::numeric_limits<std::int64_t>::min()};
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t key = Reader::read(elements, i, codec);
    store_as(keys, i, static_cast<typename Reader::Wide>(key));
    range = range.joined({key, key});
  }
  return range;
}

template <class Key>
std::int64_t partition(const Key* from, Key* to, std::int64_t count, Key pivot) {
  // Both free ends are written and one is kept, as a branch here would be a coin toss.
  std::int64_t left = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    to[left] = from[i];
    to[count - 1 - (i - left)] = from[i];
    left += from[i] <= pivot ? 1 : 0;
  }
  return left;
}

}  // namespace samebits::portable
