#pragma once

#include <cstdint>
#include <vector>

#include "samebits/tensor.hpp"

namespace samebits {

/// The positions of an index array, grouped by the destination that they name, in 16 bytes each.
struct Groups {
  /// `index` has one axis, and values in [0, destinations).
  Groups(const View& index, std::int64_t destinations);

  [[nodiscard]] std::int64_t count() const { return std::ssize(ends); }
  [[nodiscard]] std::int64_t begin(std::int64_t group) const {
    return group == 0 ? 0 : ends[group - 1];
  }

  std::vector<std::int64_t> positions;
  /// Where in `positions` each group ends. No group is empty.
  std::vector<std::int64_t> ends;
};

}  // namespace samebits
