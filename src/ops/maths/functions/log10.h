#pragma once

// The logarithm to base 10.

#include "ops/maths/functions/log.h"

SB_FUNCTION SbEdge sb_log10_edge(sb_u64 x) { return sb_log_edge(x); }

SB_FUNCTION SbWide sb_log10_multiword(sb_u64 x) {
  return sb_wide_multiply(sb_log_multiword(x), sb_wide_log10e);
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_log10_quick(float x) {
  return sb_quick_always(sb_quick_logarithm(x) * SB_LOG10E_1);
}

SB_FUNCTION SbScaled sb_log10_double_double(double x) {
  return sb_times_power(
      sb_dd_multiply(sb_log_double_double(x).value, sb_dd(SB_LOG10E_1, SB_LOG10E_2)), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_LOG10> : ForDoublesAndAvx512 {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    return logarithm_times(x, SB_LOG10E_1, SB_LOG10E_2);
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
