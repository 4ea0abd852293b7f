#pragma once

#include <cstdint>

#include "ops/select/backends.hpp"

namespace samebits {

struct WantedEnds {
  bool first;
  bool last;
};

/// Per column of a block: its largest key, and the first and last row that have it. All three are
/// arrays of the element's width.
struct ColumnExtremes {
  void* keys;
  void* first;
  void* last;
};

struct ExtremeKernels {
  /// Searches `count` consecutive elements, at least one. An end that is not wanted means nothing.
  Extreme (*of_run)(const void* elements, std::int64_t count, const KeyCodec&, WantedEnds);
  /// Searches each column of `rows.size` rows of `width` consecutive elements. Row numbers must fit
  /// the width.
  void (*of_columns)(const void* elements, Extent rows, std::int64_t width, const KeyCodec&,
                     ColumnExtremes);
  /// The index of `key` among consecutive elements, or -1.
  std::int64_t (*find)(const void* elements, std::int64_t count, const KeyCodec&, std::int64_t key,
                       Occurrence);
};

/// Specialised in select_portable.cpp and extremes_simd.cpp.
template <Isa kIsa>
ExtremeKernels extreme_kernels(const KeyCodec& codec);

ExtremeKernels extreme_kernels(Isa isa, const KeyCodec& codec);

// Plain loops. The vector kernels use them too, for inputs narrower than a vector.
namespace portable {

template <class Reader>
Extreme extreme_of_run(const void* elements, std::int64_t count, const KeyCodec& codec,
                       WantedEnds /*wanted*/) {
  Extreme best{Reader::read(elements, 0, codec), 0, 0};
  for (std::int64_t i = 1; i < count; ++i) {
    const std::int64_t key = Reader::read(elements, i, codec);
    best.first = key > best.key ? i : best.first;
    best.last = key >= best.key ? i : best.last;
    best.key = std::max(key, best.key);
  }
  return best;
}

template <class Reader>
void extremes_of_columns(const void* elements, Extent rows, std::int64_t width,
                         const KeyCodec& codec, ColumnExtremes out) {
  using Key = typename Reader::Key;
  auto* keys = static_cast<Key*>(out.keys);
  auto* first = static_cast<Key*>(out.first);
  auto* last = static_cast<Key*>(out.last);
  for (std::int64_t row = 0; row < rows.size; ++row) {
    for (std::int64_t column = 0; column < width; ++column) {
      const Key key = Reader::read(elements, row * rows.stride + column, codec);
      if (row > 0 && key < keys[column]) continue;
      if (row == 0 || key > keys[column]) first[column] = static_cast<Key>(row);
      last[column] = static_cast<Key>(row);
      keys[column] = key;
    }
  }
}

template <class Reader>
std::int64_t find_key(const void* elements, std::int64_t count, const KeyCodec& codec,
                      std::int64_t key, Occurrence which) {
  for (std::int64_t step = 0; step < count; ++step) {
    const std::int64_t i = which == Occurrence::first ? step : count - 1 - step;
    if (Reader::read(elements, i, codec) == key) return i;
  }
  return -1;
}

}  // namespace portable
}  // namespace samebits
