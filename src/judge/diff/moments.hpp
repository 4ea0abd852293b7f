#pragma once

// The sums behind the relative rms and the correlation.

#include <cstdint>

#include "judge/numbers.hpp"

namespace samebits::judging {

/// Sums over pairs of values, less the first pair. The shift keeps a large mean from cancelling
/// the spread, and makes exact zeros of a constant array.
template <class Real>
struct ShiftedSums {
  std::int64_t count = 0;
  Real first_x = 0;
  Real first_y = 0;
  Real x = 0;
  Real y = 0;
  Real xx = 0;
  Real yy = 0;
  Real xy = 0;

  void add(Real next_x, Real next_y) {
    if (count++ == 0) {
      first_x = next_x;
      first_y = next_y;
    }
    const Real dx = next_x - first_x;
    const Real dy = next_y - first_y;
    x += dx;
    y += dy;
    xx += dx * dx;
    yy += dy * dy;
    xy += dx * dy;
  }
};

/// The means of pairs of values, and the sums of their squares and products about the means.
struct PairMoments {
  std::int64_t count = 0;
  /// A mean is kept as a first value and an offset, since one number would round a long integer's.
  Wide first_x = 0;
  Wide first_y = 0;
  Wide offset_x = 0;
  Wide offset_y = 0;
  Wide xx = 0;
  Wide yy = 0;
  Wide xy = 0;

  template <class Real>
  static PairMoments of(const ShiftedSums<Real>& sums) {
    if (sums.count == 0) return {};
    const Real offset_x = sums.x / static_cast<Real>(sums.count);
    const Real offset_y = sums.y / static_cast<Real>(sums.count);
    return {sums.count,
            sums.first_x,
            sums.first_y,
            offset_x,
            offset_y,
            sums.xx - sums.x * offset_x,
            sums.yy - sums.y * offset_y,
            sums.xy - sums.x * offset_y};
  }

  void merge(const PairMoments& other) {
    if (other.count == 0) return;
    if (count == 0) {
      *this = other;
      return;
    }
    const Wide dx = (other.first_x - first_x) + (other.offset_x - offset_x);
    const Wide dy = (other.first_y - first_y) + (other.offset_y - offset_y);
    const Wide share = static_cast<Wide>(other.count) / (count + other.count);
    const Wide weight = share * count;
    count += other.count;
    offset_x += dx * share;
    offset_y += dy * share;
    xx += other.xx + dx * dx * weight;
    yy += other.yy + dy * dy * weight;
    xy += other.xy + dx * dy * weight;
  }

  [[nodiscard]] Wide squares_x() const {
    return xx + (first_x + offset_x) * (first_x + offset_x) * count;
  }
  [[nodiscard]] Wide squares_y() const {
    return yy + (first_y + offset_y) * (first_y + offset_y) * count;
  }
};

}  // namespace samebits::judging
