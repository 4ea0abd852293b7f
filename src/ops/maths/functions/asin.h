#pragma once

// The inverse sine, as the angle of the point (sqrt(1 - x^2), x).

#include "ops/maths/functions/atan.h"

SB_FUNCTION SbEdge sb_asin_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-1),    SB_NAN64, SB_SIGN64 | SB_RIGHT_ANGLE64,
                         sb_float64(1) + 1, SB_NAN64, SB_TINY64,
                         SB_ITSELF,         0};
  return sb_edge_of(edges, x);
}

/// sqrt(1 - x^2), here and in the other two routes.
SB_FUNCTION SbWide sb_wide_other_leg(SbWide x) {
  return sb_wide_sqrt(sb_wide_multiply(sb_wide_plus(x, 1), sb_wide_plus(sb_wide_flipped(x, 1), 1)));
}

SB_FUNCTION SbWide sb_asin_multiword(sb_u64 x) {
  return sb_wide_angle(sb_widened(x), sb_wide_other_leg(sb_widened(x)));
}

#if SB_FLOAT64
SB_FUNCTION double sb_quick_other_leg(double x) { return sb_sqrt_double(sb_fma_double(-x, x, 1)); }

SB_FUNCTION SbDoubleDouble sb_dd_other_leg(double x) {
  return sb_dd_sqrt(sb_dd_multiply(sb_exact_sum(1, x), sb_exact_sum(1, -x)));
}

SB_FUNCTION SbQuick sb_asin_quick(float x) {
  return sb_quick_always(sb_sign_of(x) * sb_quick_angle(sb_abs(x), sb_quick_other_leg(x), 0));
}

SB_FUNCTION SbScaled sb_asin_double_double(double x) {
  return sb_times_power(
      sb_dd_scaled(sb_dd_angle(sb_dd(sb_abs(x), 0), sb_dd_other_leg(x), 0), sb_sign_of(x)), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

/// Of a right triangle whose hypotenuse is 1.
template <class V>
struct Legs {
  V given;
  Pair<V> other;
};

/// Where taking the square from 1 cancels, it is exact.
template <class V>
HWY_INLINE Legs<V> legs_of(V x) {
  return {x, square_root(plus_whole(exact_product(hn::Neg(x), x), 1))};
}

template <>
struct Route<SB_ASIN> : ForDoublesAndAvx512 {
  template <class V>
  static HWY_INLINE Legs<V> prepare(V x) {
    return legs_of(x);
  }

  template <class V>
  static HWY_INLINE Estimate<V> estimate(const Legs<V>& legs) {
    const auto& [x, other] = legs;
    return signed_like(x, angle<true, V>({hn::Abs(x), all<V>(0)}, other, never<V>()));
  }

  template <class V>
  static HWY_INLINE Attempt<V> finish(const Legs<V>& legs, Attempt<V> y) {
    return LinearNearZero::finish(legs.given, y);
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
