#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/layout.hpp"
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
  /// The key of every NaN.
  std::int64_t nan;

  [[nodiscard]] std::int64_t least_key() const {
    return static_cast<std::int64_t>(~std::uint64_t{0} << (8 * bytes - 1));
  }

  /// The keys that several bit patterns of a floating type share.
  [[nodiscard]] std::array<std::int64_t, 2> shared_keys() const { return {0, nan}; }
};

/// How keys follow the contract's order. With only the numbers reversed, NaN stays on top.
enum class Order : std::uint8_t { ascending, numbers_reversed, descending };

/// Throws TypeError for a complex type.
KeyCodec codec_of(DType dtype, Order order = Order::ascending);

/// Throws ValueError if the rows are empty.
void require_elements(const Rows& rows, const Shape& shape);

/// Throws ValueError unless two passes over the input agree, as only another thread can prevent.
void require_unchanged(bool agree);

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
    return kFloating ? sb_float_key(bits, flip, limit, static_cast<Key>(codec.nan))
                     : sb_integer_key(bits, flip, limit);
  }

  /// One of the elements that have this key.
  static Key element_of(Key key, const KeyCodec& codec) {
    // In descending order a NaN has the least key, which cannot be negated as it is.
    const auto negated = static_cast<Key>(0 - static_cast<std::make_unsigned_t<Key>>(key));
    const auto bits = kFloating && key < 0 ? negated | std::numeric_limits<Key>::min() : key;
    return static_cast<Key>(bits ^ static_cast<Key>(codec.flip));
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

  /// What joins with any range to give that range.
  static constexpr KeyRange none() { return {INT64_MAX, INT64_MIN}; }

  template <class Key>
  static constexpr KeyRange of() {
    return {std::numeric_limits<Key>::min(), std::numeric_limits<Key>::max()};
  }

  /// One less than the number of keys in the range, which itself may not fit.
  [[nodiscard]] std::uint64_t spread() const {
    return static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  }

  [[nodiscard]] KeyRange joined(const KeyRange& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

}  // namespace samebits
