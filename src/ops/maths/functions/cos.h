#pragma once

// The cosine, as the sine of the angle a quarter turn on.

#include "ops/maths/functions/sin.h"

SB_FUNCTION SbEdge sb_cos_edge(sb_u64 x) {
  const SbEdges edges = {SB_MINUS_INFINITY64, SB_NAN64, SB_NAN64,     SB_INFINITY64, SB_NAN64,
                         SB_TINY64,           0,        sb_float64(1)};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_cos_multiword(sb_u64 x) { return sb_wide_sine(sb_reduced_angle(1, x)); }

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_cos_quick(float x) { return sb_quick_sine(1, x); }

SB_FUNCTION SbScaled sb_cos_double_double(double x) { return sb_moderate_sine(1, x); }

SB_FUNCTION SbScaled sb_cos_large_angle(sb_u64 x) {
  return sb_times_power(sb_dd_sine(sb_narrowed(sb_reduced_angle(1, x))), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_COS> : ForDoublesAndAvx512 {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const Angle<V> angle(x, 1);
    return signed_like(angle.half_turn(), angle.sine());
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
