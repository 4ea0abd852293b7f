#pragma once

// log(1 + x).

#include "ops/maths/functions/log.h"

SB_FUNCTION SbEdge sb_log1p_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-1), SB_NAN64,  SB_MINUS_INFINITY64, SB_INFINITY64,
                         SB_INFINITY64,  SB_TINY64, SB_ITSELF,           0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_log1p_multiword(sb_u64 x) {
  return sb_wide_log(sb_wide_plus(sb_widened(x), 1));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_log1p_quick(float x) {
  const double value = sb_quick_logarithm(1 + (double)x);
  return sb_quick_always(sb_abs(x) < 0x1p-29 ? x : value);
}

SB_FUNCTION SbScaled sb_log1p_double_double(double x) {
  return sb_times_power(sb_dd_logarithm(sb_exact_sum(1, x), 0), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_LOG1P> : ForDoublesAndAvx512 {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    return logarithm<true>(one_plus(x));
  }

  template <class V>
  static HWY_INLINE Attempt<V> finish(V x, Attempt<V> y) {
    return {hn::CopySign(y.value, x), hn::And(y.sure, hn::Eq(x, x))};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
