#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/visit.hpp"
#include "numeric/order_key.h"
#include "samebits/dtype.hpp"

namespace samebits {

/// The constants of numeric/order_key.h for one element type and direction.
struct KeyCodec {
  int bytes;
  bool floating;
  std::int64_t flip;
  /// A floating type's infinity, or the largest byte.
  std::int64_t limit;
};

/// Keys in the contract's order. `reversed` turns the numbers round and leaves NaN on top.
/// Throws TypeError for a complex type.
KeyCodec codec_of(DType dtype, bool reversed = false);

/// One of the seven ways to read keys, which serve all thirteen real types.
template <class KeyType, bool kIsFloating>
struct KeyReader {
  using Key = KeyType;
  /// Narrow keys are widened for sorting.
  using Wide = std::conditional_t<sizeof(Key) == 8, std::int64_t, std::int32_t>;
  static constexpr bool kFloating = kIsFloating;

  static Key read(const void* array, std::int64_t index, const KeyCodec& codec) {
    const auto bits = load_as<Key>(array, index);
    const auto flip = static_cast<Key>(codec.flip);
    const auto limit = static_cast<Key>(codec.limit);
    return kFloating ? sb_float_key(bits, flip, limit) : sb_integer_key(bits, flip, limit);
  }
};

/// Calls `body.template operator()<KeyReader<...>>()`.
template <class Body>
decltype(auto) visit_reader(const KeyCodec& codec, const Body& body) {
  return visit_width(codec.bytes, [&]<class Key>() {
    if constexpr (sizeof(Key) > 1) {
      if (codec.floating) return body.template operator()<KeyReader<Key, true>>();
    }
    return body.template operator()<KeyReader<Key, false>>();
  });
}

inline std::int64_t key_at(const void* array, std::int64_t index, const KeyCodec& codec) {
  return visit_reader(
      codec, [&]<class Reader>() -> std::int64_t { return Reader::read(array, index, codec); });
}

/// Bounds on a set of keys, both included.
struct KeyRange {
  std::int64_t low;
  std::int64_t high;

  /// One less than the number of keys in the range, which itself may not fit.
  [[nodiscard]] std::uint64_t spread() const {
    return static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  }

  [[nodiscard]] KeyRange joined(const KeyRange& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

}  // namespace samebits
