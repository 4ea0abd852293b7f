#pragma once

#include <cstdint>
#include <limits>

#include "ops/sort/keys.hpp"

namespace samebits::portable {

/// `LoadKeys` of sort_kernels.hpp; the vector kernels use it for rows shorter than a vector.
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

}  // namespace samebits::portable
