#pragma once

// How NVIDIA's tensor cores add products; see docs/judge/bounds.md.

#include <span>
#include <string_view>
#include <vector>

#include "judge/rounding/sum_bounds.hpp"

namespace samebits::judging {

/// One generation's unit for one format of operands.
struct TensorCore {
  std::string_view gpu;
  Precision operands;
  /// How many products join the running total in one step.
  int block;
  /// How many fraction bits each term keeps, once all are aligned to the largest exponent.
  int fraction_bits;

  /// Adds the products to `start` as this unit does. It returns NaN unless all are finite.
  [[nodiscard]] double dot(std::span<const double> x, std::span<const double> y,
                           double start) const;
};

/// Lists the cores in the narrowest mode that takes these formats. Wider formats have none.
std::vector<TensorCore> tensor_cores_for(const Grid& x, const Grid& y);

/// What truncation can lose on any of the cores, beyond what rounding to nearest would.
struct Truncation {
  /// How far the total may realistically lie on either side of the exact one.
  Wide below = 0;
  Wide above = 0;
  Wide rigorous = 0;
};

Truncation bounds_of_truncating(std::span<const TensorCore> cores, std::span<const double> x,
                                std::span<const double> y, double start);

}  // namespace samebits::judging
