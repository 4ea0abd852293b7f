#pragma once

// The inverse hyperbolic cosine, log(1 + t + sqrt(t (t + 2))) with t = x - 1.

#include "ops/maths/functions/asinh.h"

SB_FUNCTION SbEdge sb_acosh_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(1), SB_NAN64, 0, SB_INFINITY64, SB_INFINITY64, 0, 0, 0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_acosh_multiword(sb_u64 x) {
  const SbWide t = sb_wide_plus(sb_widened(x), -1);
  return sb_wide_log1p(sb_wide_add(t, sb_wide_sqrt(sb_wide_multiply(t, sb_wide_plus(t, 2)))));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_acosh_quick(float x) {
  const double sum = x + sb_sqrt_double(sb_fma_double(x, x, -1));
  return sb_quick_always(sb_quick_logarithm(sb_pick(x < 1, -1, sum)));
}

SB_FUNCTION SbScaled sb_acosh_double_double(double x) {
  const SbScaled a = sb_hyperbolic_argument(x);
  const SbDoubleDouble t = sb_exact_sum(a.value.hi, -1);
  const SbDoubleDouble root = sb_dd_sqrt(sb_dd_multiply(t, sb_exact_sum(a.value.hi, 1)));
  return sb_times_power(sb_dd_log_of_one_plus(sb_dd_add(t, root), a.exponent), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_ACOSH> : ForDoubles {
  /// Where taking 1 from the square cancels, it is exact.
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const Pair<V> square = exact_product(x, x);
    const Pair<V> less = ordered_sum(square.high, all<V>(-1));
    const Pair<V> root = square_root<V>({less.high, hn::Add(less.low, square.low)});
    const Pair<V> sum = ordered_sum(x, root.high);
    Estimate<V> y = logarithm_of_estimate<V>({sum.high, hn::Add(sum.low, root.low)});
    y.usable = hn::And(y.usable, hn::Gt(x, all<V>(1)));
    return y;
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
