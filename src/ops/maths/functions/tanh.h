#pragma once

// The hyperbolic tangent, as expm1(2x) / (expm1(2x) + 2).

#include "ops/maths/functions/expm1.h"

SB_FUNCTION SbEdge sb_tanh_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-20), sb_float64(-1), sb_float64(-1), sb_float64(20),
                         sb_float64(1),   SB_TINY64,      SB_ITSELF,      0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_tanh_multiword(sb_u64 x) {
  const SbWide grown = sb_wide_exp(sb_wide_scaled(sb_widened(x), 1), 1);
  return sb_wide_divide(grown, sb_wide_plus(grown, 2));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_tanh_quick(float x) {
  const SbPowerFraction power =
      sb_quick_fraction(sb_quick_power(sb_clamped(x, -10, 10), 2 * SB_LOG2E_1));
  const double more = 1 + power.scale;
  const double less = 1 - power.scale;
  return sb_quick_always(sb_fma_double(more, power.odd, -(less * power.even)) /
                         sb_fma_double(more, power.even, -(less * power.odd)));
}

SB_FUNCTION SbScaled sb_tanh_double_double(double x) {
  const SbScaled less = sb_expm1_double_double(2 * x);
  const SbDoubleDouble more = sb_dd_plus(less.value, sb_small_power(1 - less.exponent));
  return sb_times_power(sb_dd_divide(less.value, more), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_TANH> {
  template <class T>
  static constexpr bool kSuits = sizeof(T) == 8 || kIsa != Isa::neon;

  /// Of -|x|. An error in the exponential counts up to twice.
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const Exponential<V> e(hn::Mul(hn::Min(hn::Abs(x), all<V>(20)), all<V>(-2)));
    const V power = e.scaled(e.power());
    const Pair<V> growth = e.times(power);
    const Quotient<V> y = quotient(plus_whole(growth, -1), plus_whole(growth, 1));
    return {y.high, y.inverse, y.residual,
            hn::MulAdd(power, e.error(2), all<V>(64 * kUnit<V> * kUnit<V>)), hn::Eq(x, x)};
  }

  template <class V>
  static HWY_INLINE Attempt<V> finish(V x, Attempt<V> y) {
    return LinearNearZero::finish(x, Attempt<V>{hn::CopySign(y.value, x), y.sure});
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
