#pragma once

// The inverse hyperbolic tangent, log(1 + 2 |x| / (1 - |x|)) / 2 with the sign of x.

#include "ops/maths/functions/log.h"

SB_FUNCTION SbEdge sb_atanh_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-1),
                         SB_NAN64,
                         SB_MINUS_INFINITY64,
                         sb_float64(1),
                         sb_pick_bits(x == sb_float64(1), SB_INFINITY64, SB_NAN64),
                         SB_TINY64,
                         SB_ITSELF,
                         0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_atanh_multiword(sb_u64 x) {
  const SbWide a = sb_widened(x & ~SB_SIGN64);
  const SbWide excess =
      sb_wide_divide(sb_wide_scaled(a, 1), sb_wide_plus(sb_wide_flipped(a, 1), 1));
  return sb_wide_flipped(sb_wide_scaled(sb_wide_log1p(excess), -1), (int)(x >> 63));
}

#if SB_FLOAT64
/// Under 2^-12, the second term of the series does not move the rounding of x.
SB_FUNCTION SbQuick sb_atanh_quick(float x) {
  const double a = sb_abs(x);
  const double value = 0.5 * sb_quick_logarithm((1 + a) / (1 - a));
  return sb_quick_always(sb_pick(a < 0x1p-12, x, sb_sign_of(x) * value));
}

SB_FUNCTION SbScaled sb_atanh_double_double(double x) {
  // The 1 that stands in for an edge must not make a slow infinity.
  const double a = sb_pick(sb_abs(x) < 1, sb_abs(x), 0);
  const SbDoubleDouble excess = sb_dd_divide(sb_dd(2 * a, 0), sb_exact_sum(1, -a));
  return sb_times_power(sb_dd_scaled(sb_dd_log_of_one_plus(excess, 0), 0.5 * sb_sign_of(x)), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_ATANH> : ForDoubles, LinearNearZero {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const V one = all<V>(1);
    const Estimate<V> y =
        logarithm_of_estimate(quotient(ordered_sum(one, x), ordered_sum(one, hn::Neg(x))).pair());
    return {hn::Mul(y.high, all<V>(0.5)), all<V>(0.5), y.low, y.margin,
            hn::And(y.usable, hn::Lt(hn::Abs(x), one))};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
