#pragma once

// The inverse cosine, as the angle of the point (x, sqrt(1 - x^2)).

#include "ops/maths/functions/asin.h"

SB_FUNCTION SbEdge sb_acos_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-1), SB_NAN64, SB_HALF_TURN64,  sb_float64(1) + 1, SB_NAN64,
                         SB_TINY64,      0,        SB_RIGHT_ANGLE64};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_acos_multiword(sb_u64 x) {
  return sb_wide_angle(sb_wide_other_leg(sb_widened(x)), sb_widened(x));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_acos_quick(float x) {
  return sb_quick_always(sb_quick_angle(sb_quick_other_leg(x), sb_abs(x), x < 0));
}

SB_FUNCTION SbScaled sb_acos_double_double(double x) {
  return sb_times_power(sb_dd_angle(sb_dd_other_leg(x), sb_dd(sb_abs(x), 0), x < 0), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_ACOS> : ForDoublesAndAvx512 {
  template <class V>
  static HWY_INLINE Legs<V> prepare(V x) {
    return legs_of(x);
  }

  template <class V>
  static HWY_INLINE Estimate<V> estimate(const Legs<V>& legs) {
    const auto& [x, other] = legs;
    return angle<true, V>(other, {hn::Abs(x), all<V>(0)}, hn::Lt(x, all<V>(0)));
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
