#pragma once

#include <algorithm>

#include "core/arithmetic.hpp"

namespace samebits::kernels {

struct Stretch {
  std::int64_t first;
  std::int64_t count;
};

/// A length cut into even pieces.
struct Cut {
  std::int64_t length;
  std::int64_t piece;

  Cut(std::int64_t whole, std::int64_t most, std::int64_t multiple = 1)
      : length(whole), piece(round_up(ceil_div(whole, ceil_div(whole, most)), multiple)) {}

  [[nodiscard]] std::int64_t pieces() const { return ceil_div(length, piece); }
  Stretch operator[](std::int64_t number) const {
    return {number * piece, std::min(piece, length - number * piece)};
  }

  /// Cuts finer until the threads can share the tasks evenly, given so many for each piece.
  void share(int threads, std::int64_t tasks, std::int64_t multiple = 1) {
    for (std::int64_t wanted = pieces(); piece > multiple;) {
      if (tasks * pieces() % threads == 0 || tasks * pieces() >= std::int64_t{8} * threads) return;
      piece = round_up(ceil_div(length, ++wanted), multiple);
    }
  }
};

}  // namespace samebits::kernels
