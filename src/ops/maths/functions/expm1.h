#pragma once

// e^x - 1.

#include "ops/maths/functions/exp.h"

SB_FUNCTION SbEdge sb_expm1_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-40), sb_float64(-1), sb_float64(-1), sb_float64(710),
                         SB_INFINITY64,   SB_TINY64,      SB_ITSELF,      0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_expm1_multiword(sb_u64 x) { return sb_wide_exp(sb_widened(x), 1); }

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_expm1_quick(float x) {
  const SbPower power = sb_quick_power(sb_clamped(x, -40, 100), SB_LOG2E_1);
  return sb_quick_always(sb_fma_double(
      power.scale * power.rest, SB_POLYNOMIAL(sb_quick_expm1, power.rest), -(1 - power.scale)));
}

SB_FUNCTION SbScaled sb_expm1_double_double(double x) {
  const SbScaled parts = sb_exp_parts(x);
  return sb_times_power(sb_dd_add(parts.value, sb_exact_sum(1, -sb_small_power(-parts.exponent))),
                        parts.exponent);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_EXPM1> : ForDoubles {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const Exponential<V> e(x);
    const V power = e.scaled(e.power());
    const Pair<V> y = plus_whole(e.times(power), -1);
    return {y.high, all<V>(1), y.low, hn::MulAdd(power, e.error(), all<V>(4 * kUnit<V> * kUnit<V>)),
            hn::Lt(hn::Abs(x), all<V>(36))};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
