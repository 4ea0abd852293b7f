#pragma once

// How far adding terms in floating point strays from their exact sum; see docs/judge/bounds.md.

#include "judge/rounding/series.hpp"

namespace samebits::judging {

/// These figures leave out the terms that are not finite.
struct Totals {
  Wide nonzero = 0;
  Wide sum = 0;
  Wide magnitude = 0;
  Wide squares = 0;
  Wide largest = 0;
  /// The largest magnitude of a prefix sum.
  Wide peak = 0;
  /// What the partial sums of any usual order reach, and the root of the sum of their squares.
  Wide reach = 0;
  Wide path = 0;
  bool finite = true;
};

Totals totals_of(const Series& terms);

struct Bounds {
  Wide realistic = 0;
  Wide rigorous = 0;

  Bounds& operator+=(const Bounds& other) {
    realistic += other.realistic;
    rigorous += other.rigorous;
    return *this;
  }
  Bounds& operator+=(Wide both) { return *this += {both, both}; }
};

/// The part of a realistic bound that comes from independent roundings of these partial sums.
Wide noise_of(const Totals& totals, const Grid& accumulator);

/// Bounds the error of the additions alone. Both bounds are 0 if every order is exact.
Bounds bounds_of_adding(const Series& terms, const Totals& totals, const Grid& accumulator);

/// What repeated terms can drift by when their last bits are not known.
Wide drift_of_repeats(const Series& terms, const Totals& totals, const Grid& accumulator);

/// Bounds the error of the sum of squared deviations from `mean`, made in two passes or by
/// Welford's updates. Each step may also be rounded to `stored`.
Bounds bounds_of_deviations(const Series& x, Wide mean, const Grid& accumulator,
                            const Grid& stored);

}  // namespace samebits::judging
