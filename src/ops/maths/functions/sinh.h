#pragma once

// The hyperbolic sine, as (m + m / (m + 1)) / 2 with m = expm1(|x|), which does not cancel.

#include "ops/maths/functions/cosh.h"
#include "ops/maths/functions/expm1.h"

SB_FUNCTION SbEdge sb_sinh_edge(sb_u64 x) {
  const SbEdges edges = {
      sb_float64(-711), SB_MINUS_INFINITY64, SB_MINUS_INFINITY64, sb_float64(711),
      SB_INFINITY64,    SB_TINY64,           SB_ITSELF,           0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_sinh_multiword(sb_u64 x) {
  const SbWide m = sb_expm1_multiword(x & ~SB_SIGN64);
  const SbWide twice = sb_wide_add(m, sb_wide_divide(m, sb_wide_plus(m, 1)));
  return sb_wide_flipped(sb_wide_scaled(twice, -1), (int)(x >> 63));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_sinh_quick(float x) {
  const double m = sb_expm1_quick(sb_float(sb_float_bits(x) & 0x7fffffff)).value;
  return sb_quick_always(0.5 * sb_sign_of(x) * (m + m / (m + 1)));
}

SB_FUNCTION SbScaled sb_sinh_double_double(double x) {
  const SbScaled m = sb_expm1_double_double(sb_abs(x));
  const double one = sb_small_power(-m.exponent);
  const SbDoubleDouble share = sb_dd_divide(m.value, sb_dd_plus(m.value, one));
  return sb_times_power(
      sb_dd_scaled(sb_dd_add(m.value, sb_dd_scaled(share, one)), 0.5 * sb_sign_of(x)), m.exponent);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_SINH> : ForDoubles, LinearNearZero {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    return signed_like(x, hyperbolic(x, -1));
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
