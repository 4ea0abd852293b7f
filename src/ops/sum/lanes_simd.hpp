#pragma once

// Running sums with one ball's worth of state in each lane. They are lighter than ball.h's, since
// they bound their loss in advance where that is tight enough. Each has
//   add(x, y)          one vector of terms, or of factors;
//   ball(half, count)  the balls of its lanes, after at most `count` terms in each;
//   total(count)       one ball for all lanes, likewise;
//   merge(other)       for plain sums alone.

#include <algorithm>

#include "cpu/load_once_simd.hpp"
#include "ops/sum/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

using Doubles = hn::ScalableTag<double>;
using Floats = hn::ScalableTag<float>;
using DoubleVector = hn::Vec<Doubles>;
using FloatVector = hn::Vec<Floats>;

/// The same rounding as a - b, but on the multipliers, which would otherwise stand idle.
template <class V>
HWY_INLINE V subtract_by_fma(V a, V b) {
  return hn::NegMulAdd(b, hn::Set(hn::DFromV<V>(), 1), a);
}

/// sb_two_sum.
template <class V>
HWY_INLINE V two_sum(V& sum, V x) {
  const V before = sum;
  sum = hn::Add(before, x);
  const V absorbed = subtract_by_fma(sum, before);
  return hn::Add(subtract_by_fma(before, hn::Sub(sum, absorbed)), subtract_by_fma(x, absorbed));
}

/// SbBall and its functions.
template <class D = Doubles>
struct BallVector {
  hn::Vec<D> hi;
  hn::Vec<D> lo;
  hn::Vec<D> error;

  static HWY_INLINE BallVector all(const SbBall& ball) {
    return {hn::Set(D(), ball.hi), hn::Set(D(), ball.lo), hn::Set(D(), ball.error)};
  }
  static HWY_INLINE BallVector load(Balls balls, std::int64_t i) {
    return {hn::LoadU(D(), balls.hi + i), hn::LoadU(D(), balls.lo + i),
            hn::LoadU(D(), balls.error + i)};
  }
  HWY_INLINE void store(Balls balls, std::int64_t i) const {
    hn::StoreU(hi, D(), balls.hi + i);
    hn::StoreU(lo, D(), balls.lo + i);
    hn::StoreU(error, D(), balls.error + i);
  }

  HWY_INLINE void add_low(hn::Vec<D> x) { error = hn::Add(error, hn::Abs(two_sum(lo, x))); }
  HWY_INLINE void add(hn::Vec<D> x) { add_low(two_sum(hi, x)); }
  HWY_INLINE void merge(const BallVector& other) {
    add(other.hi);
    add_low(other.lo);
    error = hn::Add(error, other.error);
  }

  [[nodiscard]] HWY_INLINE SbBall total() const {
    if constexpr (kLanes<D> == 1) {
      return {hn::GetLane(hi), hn::GetLane(lo), hn::GetLane(error)};
    } else {
      const hn::Half<D> h;
      BallVector<hn::Half<D>> lower{hn::LowerHalf(h, hi), hn::LowerHalf(h, lo),
                                    hn::LowerHalf(h, error)};
      lower.merge({hn::UpperHalf(h, hi), hn::UpperHalf(h, lo), hn::UpperHalf(h, error)});
      return lower.total();
    }
  }
};

HWY_INLINE DoubleVector half_as_doubles(FloatVector x, int half) {
  const hn::Half<Floats> h;
  return hn::PromoteTo(Doubles(), half == 0 ? hn::LowerHalf(h, x) : hn::UpperHalf(h, x));
}

HWY_INLINE double sum_of_lanes(DoubleVector x) { return hn::GetLane(hn::SumOfLanes(Doubles(), x)); }

/// The largest and the least non-zero magnitude in each lane, compared as integers.
class FloatRange {
 public:
  HWY_INLINE FloatRange() : largest_(hn::Zero(Bits())), least_(hn::Set(Bits(), ~0U)) {}

  HWY_INLINE void add(FloatVector x) {
    const auto bits = hn::BitCast(Bits(), hn::Abs(x));
    largest_ = hn::Max(largest_, bits);
    least_ = hn::Min(least_, hn::Sub(bits, hn::Set(Bits(), 1)));  // Zero wraps to the top.
  }

  HWY_INLINE void merge(const FloatRange& other) {
    largest_ = hn::Max(largest_, other.largest_);
    least_ = hn::Min(least_, other.least_);
  }

  /// sb_plain_sum_error, for `count` terms in each lane.
  [[nodiscard]] HWY_INLINE DoubleVector error(int half, double count) const {
    const Doubles d;
    const auto least =
        half_as_doubles(hn::BitCast(Floats(), hn::Add(least_, hn::Set(Bits(), 1))), half);
    const auto reach =
        hn::Mul(hn::Set(d, count), half_as_doubles(hn::BitCast(Floats(), largest_), half));
    return hn::IfThenZeroElse(hn::Le(reach, hn::Mul(hn::Set(d, 0x1p29), least)),
                              hn::Mul(reach, hn::Set(d, count * 0x1p-53)));
  }

  /// Bounds the error of adding `count` terms from any of the lanes.
  [[nodiscard]] HWY_INLINE double total_error(double count) const {
    return sb_plain_sum_error(count, largest(), least());
  }

  [[nodiscard]] HWY_INLINE double largest() const {
    return sb_float(largest_lane(Bits(), largest_));
  }
  [[nodiscard]] HWY_INLINE double least() const {
    return sb_float(smallest_lane(Bits(), least_) + 1);
  }

 private:
  using Bits = hn::RebindToUnsigned<Floats>;

  hn::Vec<Bits> largest_;
  hn::Vec<Bits> least_;
};

/// Bounds on the exponent fields of the non-zero doubles seen. Only the upper half of each lane
/// counts, so that 32-bit comparisons serve.
class ExponentRange {
 public:
  HWY_INLINE ExponentRange() : largest_(hn::Zero(Halves())), least_(hn::Set(Halves(), ~0U)) {}

  HWY_INLINE void add(DoubleVector x) {
    const auto bits = hn::BitCast(Bits(), hn::Abs(x));
    largest_ = hn::Max(largest_, hn::BitCast(Halves(), bits));
    least_ = hn::Min(
        least_,
        hn::BitCast(Halves(), hn::Sub(bits, hn::Set(Bits(), 1))));  // Zero wraps to the top.
  }

  [[nodiscard]] HWY_INLINE int largest() const { return std::max(field(largest_), 1); }
  [[nodiscard]] HWY_INLINE int least() const { return std::max(0xfff - field(hn::Not(least_)), 1); }

  /// The powers of two with those fields. With no non-zero term, the least is infinite.
  [[nodiscard]] HWY_INLINE double largest_power() const { return power_of(largest()); }
  [[nodiscard]] HWY_INLINE double least_power() const { return power_of(std::min(least(), 0x7ff)); }

 private:
  using Bits = hn::RebindToUnsigned<Doubles>;
  using Halves = hn::Repartition<std::uint32_t, Doubles>;

  static HWY_INLINE double power_of(std::uint64_t field) { return sb_double(field << 52); }
  static HWY_INLINE int field(hn::Vec<Halves> v) {
    return static_cast<int>(
        largest_lane(Halves(), hn::BitCast(Halves(), hn::ShiftRight<52>(hn::BitCast(Bits(), v)))));
  }

  hn::Vec<Halves> largest_;
  hn::Vec<Halves> least_;
};

template <class T, Summand kSummand>
class LaneSums;

/// Plain double sums of floats, which the range of the terms usually proves exact.
template <>
class LaneSums<float, Summand::plain> {
 public:
  HWY_INLINE LaneSums() : sums_{hn::Set(Doubles(), -0.0), hn::Set(Doubles(), -0.0)} {}

  HWY_INLINE void add(FloatVector x, FloatVector /*y*/) {
    range_.add(x);
    const auto one = hn::Set(Doubles(), 1);
    sums_[0] = hn::MulAdd(half_as_doubles(x, 0), one, sums_[0]);
    sums_[1] = hn::MulAdd(half_as_doubles(x, 1), one, sums_[1]);
  }

  HWY_INLINE void merge(const LaneSums& other) {
    range_.merge(other.range_);
    for (int half = 0; half < 2; ++half) sums_[half] = hn::Add(sums_[half], other.sums_[half]);
  }

  [[nodiscard]] HWY_INLINE BallVector<> ball(int half, double count) const {
    return {sums_[half], hn::Zero(Doubles()), range_.error(half, count)};
  }

  [[nodiscard]] HWY_INLINE SbBall total(double count) const {
    return {sum_of_lanes(hn::Add(sums_[0], sums_[1])), 0,
            range_.total_error(count * kLanes<Floats>)};
  }

 private:
  DoubleVector sums_[2];
  FloatRange range_;
};

/// Products of floats are exact as doubles. A sum that is `count` additions deep is off by at most
/// count * 2^-53 times the sum of their magnitudes.
template <Summand kSummand>
class LaneSums<float, kSummand> {
 public:
  HWY_INLINE LaneSums()
      : sums_{hn::Set(Doubles(), -0.0), hn::Set(Doubles(), -0.0)},
        magnitudes_{hn::Zero(Doubles()), hn::Zero(Doubles())} {}

  HWY_INLINE void add(FloatVector x, [[maybe_unused]] FloatVector y) {
    for (int half = 0; half < 2; ++half) {
      const DoubleVector a = half_as_doubles(x, half);
      if constexpr (kSummand == Summand::square) {
        sums_[half] = hn::MulAdd(a, a, sums_[half]);
      } else {
        const DoubleVector b = half_as_doubles(y, half);
        sums_[half] = hn::MulAdd(a, b, sums_[half]);
        magnitudes_[half] = hn::Add(magnitudes_[half], hn::Abs(hn::Mul(a, b)));
      }
    }
  }

  [[nodiscard]] HWY_INLINE BallVector<> ball(int half, double count) const {
    return {sums_[half], hn::Zero(Doubles()),
            hn::Mul(magnitude(half), hn::Set(Doubles(), count * 0x1p-53))};
  }

  [[nodiscard]] HWY_INLINE SbBall total(double count) const {
    constexpr double kDepthOfLaneSum = 4;
    return {
        sum_of_lanes(hn::Add(sums_[0], sums_[1])), 0,
        sum_of_lanes(hn::Add(magnitude(0), magnitude(1))) * (count + kDepthOfLaneSum) * 0x1p-53};
  }

 private:
  [[nodiscard]] HWY_INLINE DoubleVector magnitude(int half) const {
    return kSummand == Summand::square ? sums_[half] : magnitudes_[half];
  }

  DoubleVector sums_[2];
  DoubleVector magnitudes_[2];
};

template <>
class LaneSums<double, Summand::plain> {
 public:
  HWY_INLINE LaneSums() : ball_(BallVector<>::all(sb_empty_ball())) {}
  HWY_INLINE void add(DoubleVector x, DoubleVector /*y*/) { ball_.add(x); }
  HWY_INLINE void merge(const LaneSums& other) { ball_.merge(other.ball_); }
  [[nodiscard]] HWY_INLINE BallVector<> ball(int /*half*/, double /*count*/) const { return ball_; }
  [[nodiscard]] HWY_INLINE SbBall total(double /*count*/) const { return ball_.total(); }

 private:
  BallVector<> ball_;
};

/// What the products and their sum round off is added up plainly in `lo`. With M the sum of the
/// magnitudes, those rests come to at most (count + 1) * 2^-53 * M, and adding them is count + 1
/// roundings deep.
template <Summand kSummand>
class LaneSums<double, kSummand> {
 public:
  HWY_INLINE LaneSums()
      : hi_(hn::Set(Doubles(), -0.0)), lo_(hn::Zero(Doubles())), magnitude_(lo_) {}

  HWY_INLINE void add(DoubleVector x, DoubleVector y) {
    if constexpr (kSummand == Summand::square) y = x;
    const DoubleVector product = hn::Mul(x, y);
    lo_ = hn::Add(lo_, hn::Add(two_sum(hi_, product), hn::MulSub(x, y, product)));
    if constexpr (kSummand == Summand::product) magnitude_ = hn::Add(magnitude_, hn::Abs(product));
  }

  [[nodiscard]] HWY_INLINE BallVector<> ball(int /*half*/, double count) const {
    const Doubles d;
    return {hi_, lo_,
            hn::MulAdd(kSummand == Summand::square ? hi_ : magnitude_,
                       hn::Set(d, (count + 1) * (count + 1) * 0x1p-106), hn::Set(d, SB_TINY))};
  }

  [[nodiscard]] HWY_INLINE SbBall total(double count) const { return ball(0, count).total(); }

 private:
  DoubleVector hi_;
  DoubleVector lo_;
  DoubleVector magnitude_;
};

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
