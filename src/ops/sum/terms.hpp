#pragma once

#include <cstdint>

#include "core/layout.hpp"

namespace samebits {

/// An array of real parts, seen as rows.
struct TermArray {
  const void* base;
  std::int64_t origin;
  Rows rows;

  [[nodiscard]] std::int64_t row_offset(std::int64_t row) const {
    return origin + offset_at(rows.kept, row);
  }
  [[nodiscard]] std::int64_t offset(std::int64_t row, std::int64_t index) const {
    return row_offset(row) + offset_at(rows.reduced, index);
  }
};

/// The terms of a sum, and a second array that is walked in step: the other factor of a dot
/// product, or the output of a scan. Both have loops of the same sizes.
struct Terms {
  TermArray x;
  TermArray y;
  Device device;
};

/// What becomes of the two parts of complex elements.
enum class Parts : std::uint8_t {
  rows,   ///< Each part is a row of its own.
  terms,  ///< Both are terms of one row.
  pairs,  ///< Offsets are those of the real part, and the reader takes both.
};

/// `x` and `y` have one shape, and are both complex or both real. If `any_order`, the reduced loops
/// are put in memory order.
Terms terms_of(const View& x, const View& y, AxisSet axes, Parts parts, bool any_order);

}  // namespace samebits
