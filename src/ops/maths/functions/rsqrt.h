#pragma once

// 1 / sqrt(x).

#include "ops/maths/routes.h"

SB_FUNCTION SbEdge sb_rsqrt_edge(sb_u64 x) {
  const SbEdges edges = {0, SB_NAN64,   SB_INFINITY64, SB_INFINITY64,
                         0, SB_LEAST64, SB_SIGN64,     SB_INFINITY64};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_rsqrt_multiword(sb_u64 x) { return sb_wide_rsqrt(sb_widened(x)); }

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_rsqrt_quick(float x) { return sb_quick_always(1 / sb_sqrt_double(x)); }

SB_FUNCTION SbScaled sb_rsqrt_double_double(double x) {
  const SbScaled lifted = sb_lifted(x);
  const SbSplit split = sb_split(lifted.value.hi);
  const double halves = sb_fma_double(split.exponent, 0.5, SB_ROUNDER) - SB_ROUNDER;
  const double m = split.fraction * sb_small_power(split.exponent - 2 * halves);
  const double y = 1 / sb_sqrt_double(m);
  const SbDoubleDouble square = sb_exact_product(y, y);
  const double residual = sb_fma_double(-m, square.lo, sb_fma_double(-m, square.hi, 1));
  return sb_times_power(sb_dd(y, 0.5 * y * residual), -0.5 * lifted.exponent - halves);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_RSQRT> {
  template <class T>
  static constexpr bool kSuits = true;

  /// Refines a guess y. With e = 1 - x y^2, the result is y (1 + e / 2) to within 3 e^2 / 8 of it.
  /// For a float, that is 2^-41 where e is under 2^-20, and e is found to within 2^-43, whatever
  /// the guess was. For a double, e is under 5 u, and all errors come to less than 20 u^2.
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const V y = guess(x);
    const Pair<V> root = exact_product(x, y);
    const V e = hn::NegMulAdd(root.low, y, hn::NegMulAdd(root.high, y, all<V>(1)));
    return {y, y, hn::Mul(e, all<V>(0.5)), all<V>(by_type<V>(0x1p-40, 0x1p-101)),
            hn::Lt(hn::Abs(e), all<V>(by_type<V>(0x1p-20, 5 * kUnit<V>)))};
  }

  template <class V>
  static HWY_INLINE V guess(V x) {
    const V one = all<V>(1);
    if constexpr (sizeof(hn::TFromV<V>) == 8) {
      return hn::Div(one, hn::Sqrt(x));
    } else {
      constexpr int kNewtonSteps = kIsa == Isa::neon ? 2 : 1;
      V y = hn::ApproximateReciprocalSqrt(x);
      for (int step = 0; step < kNewtonSteps; ++step)
        y = hn::MulAdd(hn::Mul(y, all<V>(0.5)), hn::NegMulAdd(hn::Mul(x, y), y, one), y);
      return y;
    }
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
