#pragma once

// The tangent, as the sine over the cosine.

#include "ops/maths/functions/cos.h"

SB_FUNCTION SbEdge sb_tan_edge(sb_u64 x) { return sb_sin_edge(x); }

SB_FUNCTION SbWide sb_tan_multiword(sb_u64 x) {
  const SbWide cosine = sb_cos_multiword(x);
  return sb_wide_flipped(sb_wide_divide(sb_sin_multiword(x), cosine), cosine.negative);
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_tan_quick(float x) {
  const SbQuick sine = sb_sin_quick(x);
  return sb_quick_where(sine.usable, sine.value / sb_cos_quick(x).value);
}

SB_FUNCTION SbScaled sb_tan_double_double(double x) {
  return sb_times_power(sb_dd_divide(sb_sin_double_double(x).value, sb_cos_double_double(x).value),
                        0);
}

SB_FUNCTION SbScaled sb_tan_large_angle(sb_u64 x) {
  return sb_times_power(sb_dd_divide(sb_sin_large_angle(x).value, sb_cos_large_angle(x).value), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_TAN> : ForDoublesAndAvx512, LinearNearZero {
  /// The two relative errors add up, as long as the cosine's is small. Where it is not, the margin
  /// is far too wide for any result to be sure.
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const Angle<V> angle(x);
    const Estimate<V> sine = angle.sine();
    const Estimate<V> cosine = angle.cosine();
    const Quotient<V> y = quotient<V>({sine.high, sine.low}, {cosine.high, cosine.low});
    return {y.high, y.inverse, y.residual, hn::MulAdd(hn::Abs(y.high), cosine.margin, sine.margin),
            sine.usable};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
