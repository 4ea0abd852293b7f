#pragma once

// The inverse hyperbolic sine, log(|x| + sqrt(x^2 + 1)) with the sign of x.

#include "ops/maths/functions/log.h"

SB_FUNCTION SbEdge sb_asinh_edge(sb_u64 x) {
  const SbEdges edges = {
      SB_MINUS_INFINITY64, SB_MINUS_INFINITY64, SB_MINUS_INFINITY64, SB_INFINITY64,
      SB_INFINITY64,       SB_TINY64,           SB_ITSELF,           0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_asinh_multiword(sb_u64 x) {
  const SbWide a = sb_widened(x & ~SB_SIGN64);
  const SbWide root = sb_wide_sqrt(sb_wide_plus(sb_wide_multiply(a, a), 1));
  const SbWide excess =
      sb_wide_add(a, sb_wide_divide(sb_wide_multiply(a, a), sb_wide_plus(root, 1)));
  return sb_wide_flipped(sb_wide_log1p(excess), (int)(x >> 63));
}

#if SB_FLOAT64
/// Under 2^-12, the second term of the series does not move the rounding of x.
SB_FUNCTION SbQuick sb_asinh_quick(float x) {
  const double a = sb_abs(x);
  const double value = sb_quick_logarithm(a + sb_sqrt_double(sb_fma_double(a, a, 1)));
  return sb_quick_always(sb_pick(a < 0x1p-12, x, sb_sign_of(x) * value));
}

/// A huge magnitude gives its spare powers of two straight to the logarithm.
SB_FUNCTION SbScaled sb_hyperbolic_argument(double magnitude) {
  const SbSplit split = sb_split(magnitude);
  const int is_huge = magnitude > 0x1p101;
  return sb_times_power(sb_dd(sb_pick(is_huge, split.fraction * 0x1p100, magnitude), 0),
                        sb_pick(is_huge, split.exponent - 100, 0));
}

SB_FUNCTION SbScaled sb_asinh_double_double(double x) {
  const SbScaled a = sb_hyperbolic_argument(sb_abs(x));
  const SbDoubleDouble square = sb_exact_product(a.value.hi, a.value.hi);
  const SbDoubleDouble root = sb_dd_sqrt(sb_dd_plus(square, 1));
  const SbDoubleDouble excess = sb_dd_add(a.value, sb_dd_divide(square, sb_dd_plus(root, 1)));
  return sb_times_power(sb_dd_scaled(sb_dd_log_of_one_plus(excess, a.exponent), sb_sign_of(x)), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_ASINH> : ForDoubles, LinearNearZero {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const Pair<V> square = exact_product(x, x);
    const Pair<V> more = one_plus(square.high);
    const Pair<V> root = square_root<V>({more.high, hn::Add(more.low, square.low)});
    const Pair<V> sum = ordered_sum(root.high, hn::Abs(x));
    return signed_like(x, logarithm_of_estimate<V>({sum.high, hn::Add(sum.low, root.low)}));
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
