#pragma once

// 2^x.

#include "ops/maths/functions/exp.h"

SB_FUNCTION SbEdge sb_exp2_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-1075), 0,         0, sb_float64(1024),
                         SB_INFINITY64,     SB_TINY64, 0, sb_float64(1)};
  return sb_edge_of(edges, x);
}

/// Half the least subnormal of a narrower type is a tie.
SB_FUNCTION SbWide sb_exp2_multiword(sb_u64 x) {
  return sb_wide_snapped(sb_wide_exp(sb_wide_multiply(sb_widened(x), sb_wide_ln2), 0));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_exp2_quick(float x) {
  const SbPower power = sb_quick_power(sb_clamped(x, -1023, 200), 1);
  return sb_quick_always(power.scale * SB_POLYNOMIAL(sb_quick_exp, power.rest));
}

SB_FUNCTION SbScaled sb_exp2_double_double(double x) {
  const double k = (x + SB_ROUNDER) - SB_ROUNDER;
  const SbDoubleDouble r = sb_dd_multiply(sb_dd(x - k, 0), sb_dd(SB_LN2_1, SB_LN2_2));
  return sb_times_power(sb_dd_plus(sb_dd_small_expm1(r), 1), k);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_EXP2> : PowerRoute<SB_EXP2> {
  static constexpr double kNormal[] = {125, 1021};
  static constexpr double kVanishing[] = {-150, -1075};

  template <class V>
  static HWY_INLINE Prepared<V> prepare(V x) {
    return {x, Exponential<V>::of_two(x)};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
