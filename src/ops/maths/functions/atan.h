#pragma once

// The inverse tangent, and the angle of a point, on which the other inverse functions build.

#include "ops/maths/routes.h"

SB_FUNCTION SbEdge sb_atan_edge(sb_u64 x) {
  const sb_u64 huge = (sb_u64)(1023 + 60) << 52;
  const SbEdges edges = {SB_SIGN64 | huge,
                         SB_SIGN64 | SB_RIGHT_ANGLE64,
                         SB_SIGN64 | SB_RIGHT_ANGLE64,
                         huge,
                         SB_RIGHT_ANGLE64,
                         SB_TINY64,
                         SB_ITSELF,
                         0};
  return sb_edge_of(edges, x);
}

/// The angle of the point (x, y), which is not the origin, from -pi to pi.
SB_OUTLINED SbWide sb_wide_angle(SbWide y, SbWide x) {
  SbWide run = sb_wide_flipped(x, x.negative);
  // Each turn halves the angle, and four leave it under pi / 32.
  SB_ROLLED
  for (sb_i32 turn = 0; turn < 4; ++turn) {
    run = sb_wide_add(
        run, sb_wide_sqrt(sb_wide_add(sb_wide_multiply(run, run), sb_wide_multiply(y, y))));
  }
  const SbRatio ratio = {{0, 2, -1}, {0, 2, 1}};  // (2n - 1) / (2n + 1)
  const SbWide slope = sb_wide_divide(sb_wide_flipped(y, y.negative), run);
  const SbWide acute = sb_wide_scaled(sb_odd_series(ratio, slope, 36), 4);
  return sb_wide_flipped(x.negative ? sb_wide_add(sb_wide_pi, sb_wide_flipped(acute, 1)) : acute,
                         y.negative);
}

SB_FUNCTION SbWide sb_atan_multiword(sb_u64 x) {
  return sb_wide_angle(sb_widened(x), sb_wide_integer(1));
}

#if SB_FLOAT64
/// The angle of a point above the axis is `quarters` times pi / 4, plus `sign` times that of a
/// slope within tan(pi / 8).
typedef struct {
  int is_steep, is_diagonal;
  double quarters, sign;
} SbOctant;

/// `run` is the magnitude of x.
SB_FUNCTION SbOctant sb_octant(double rise, double run, int is_left) {
  // Comparing bits keeps a compiler from making a floating maximum of the picks that follow.
  const int is_steep = (sb_i64)sb_double_bits(rise) > (sb_i64)sb_double_bits(run);
  const int is_diagonal = (rise > 0.4142 * run) & (run > 0.4142 * rise);
  const double quarters = sb_pick(is_diagonal, 1, sb_pick(is_steep, 2, 0));
  const SbOctant octant = {is_steep, is_diagonal, sb_pick(is_left, 4 - quarters, quarters),
                           sb_pick(is_steep != is_left, -1, 1)};
  return octant;
}

SB_FUNCTION double sb_quick_angle(double rise, double run, int is_left) {
  const SbOctant octant = sb_octant(rise, run, is_left);
  const double less = sb_pick(octant.is_steep, run, rise);
  const double more = sb_pick(octant.is_steep, rise, run);
  const double t =
      (less - sb_pick(octant.is_diagonal, more, 0)) / (more + sb_pick(octant.is_diagonal, less, 0));
  return sb_fma_double(t * octant.sign, SB_POLYNOMIAL(sb_quick_atan, t * t),
                       octant.quarters * (SB_PI_1 / 4));
}

SB_FUNCTION SbDoubleDouble sb_dd_angle(SbDoubleDouble rise, SbDoubleDouble run, int is_left) {
  const SbOctant octant = sb_octant(rise.hi, run.hi, is_left);
  const SbDoubleDouble less = sb_dd_pick(octant.is_steep, run, rise);
  const SbDoubleDouble more = sb_dd_pick(octant.is_steep, rise, run);
  const double share = sb_pick(octant.is_diagonal, 1, 0);
  const SbDoubleDouble t = sb_dd_divide(sb_dd_add(less, sb_dd_scaled(more, -share)),
                                        sb_dd_add(more, sb_dd_scaled(less, share)));
  const SbDoubleDouble rest =
      sb_dd_multiply(t, SB_DD_POLYNOMIAL(sb_dd_atan, 11, sb_dd_multiply(t, t)));
  return sb_dd_add(sb_dd_multiply(sb_dd(octant.quarters / 4, 0), sb_dd(SB_PI_1, SB_PI_2)),
                   sb_dd_scaled(rest, octant.sign));
}

SB_FUNCTION SbQuick sb_atan_quick(float x) {
  return sb_quick_always(sb_sign_of(x) * sb_quick_angle(sb_abs(x), 1, 0));
}

SB_FUNCTION SbScaled sb_atan_double_double(double x) {
  return sb_times_power(
      sb_dd_scaled(sb_dd_angle(sb_dd(sb_abs(x), 0), sb_dd(1, 0), 0), sb_sign_of(x)), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

/// Good enough to choose an entry of a table. An estimate is lowered, so that it is never too
/// large.
template <class V>
HWY_INLINE V rough_slope(V less, V more) {
  if constexpr (kHasEstimates<V>) {
    return hn::MulSub(less, hn::ApproximateReciprocal(more), all<V>(0x1p-13));
  } else {
    return hn::Div(less, more);
  }
}

/// The angle of a point above the axis, whose `run` is the magnitude of its abscissa. The low parts
/// count only if `kWhole`. With c the multiple of 1/32 nearest the slope s of the octant, atan(s)
/// is atan(c) + atan(t), with t = (s - c) / (1 + s c). The cubic term is under 2^-13.5 of the
/// result, and is off by 20 u of itself: 12 for the quotient, and 8 for its own roundings and the
/// fit.
template <bool kWhole, class V>
HWY_INLINE Estimate<V> angle(Pair<V> rise, Pair<V> run, Mask<V> is_left) {
  using Tables = ByType<V, SbFloatAtan, SbDoubleAtan>;
  const Mask<V> is_steep = hn::Gt(rise.high, run.high);
  const V less = hn::IfThenElse(is_steep, run.high, rise.high);
  const V more = hn::IfThenElse(is_steep, rise.high, run.high);
  const V rounder = all<V>(0.75 / kUnit<V> / 32);
  const V shifted = hn::Add(hn::Min(rough_slope(less, more), all<V>(31.0 / 32)), rounder);
  const V c = hn::Sub(shifted, rounder);
  // Exact: c has five bits, and the difference is no more than `less`, nor than 1/32 of `more`.
  Pair<V> above = {hn::NegMulAdd(c, more, less), all<V>(-0.0)};
  Pair<V> below = plus_product(more, c, less);
  if constexpr (kWhole) {
    const V less_low = hn::IfThenElse(is_steep, run.low, rise.low);
    const V more_low = hn::IfThenElse(is_steep, rise.low, run.low);
    above.low = hn::NegMulAdd(c, more_low, less_low);
    below.low = hn::Add(below.low, hn::MulAdd(c, less_low, more_low));
  }
  const Pair<V> t = quotient(above, below).pair();
  const V square = hn::Mul(t.high, t.high);
  const V low = hn::MulAdd(hn::Mul(t.high, square), polynomial(Tables::tail, square),
                           hn::Add(t.low, look_up(Tables::lows, words_of(shifted))));
  const V sign = hn::IfThenElse(hn::Xor(is_steep, is_left), all<V>(-1), all<V>(1));
  const V rights = hn::IfThenElse(is_steep, all<V>(1), hn::IfThenElseZero(is_left, all<V>(2)));
  // Exact: the tables' high parts are multiples of 8 u.
  const V start = hn::MulAdd(sign, look_up(Tables::highs, words_of(shifted)),
                             hn::Mul(rights, all<V>(Tables::right_angle[0])));
  const Pair<V> sum = ordered_sum(start, hn::Mul(sign, t.high));
  constexpr double kReach = by_type<V>(0x1p40, 0x1p400);
  return {sum.high, all<V>(1),
          hn::MulAdd(sign, low, hn::MulAdd(rights, all<V>(Tables::right_angle[1]), sum.low)),
          hn::Mul(sum.high, all<V>(kUnit<V> / 256)),
          hn::And(hn::Gt(rise.high, all<V>(1 / kReach)), hn::Lt(more, all<V>(kReach)))};
}

template <>
struct Route<SB_ATAN> : ForDoublesAndAvx512, LinearNearZero {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    return signed_like(x, angle<false, V>({hn::Abs(x), x}, {all<V>(1), x}, never<V>()));
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
