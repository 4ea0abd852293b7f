#pragma once

// 1 / (1 + e^-x).

#include "ops/maths/functions/exp.h"

SB_FUNCTION SbEdge sb_sigmoid_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-746), 0,         0, sb_float64(40),
                         sb_float64(1),    SB_TINY64, 0, SB_HALF64};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_sigmoid_multiword(sb_u64 x) {
  const SbWide decay = sb_wide_exp(sb_wide_flipped(sb_widened(x), 1), 0);
  return sb_wide_divide(sb_wide_integer(1), sb_wide_plus(decay, 1));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_sigmoid_quick(float x) {
  const SbPowerFraction power =
      sb_quick_fraction(sb_quick_power(sb_clamped(x, -110, 40), -SB_LOG2E_1));
  const double below = power.even - power.odd;
  return sb_quick_always(below / sb_fma_double(power.scale, power.even + power.odd, below));
}

SB_FUNCTION SbScaled sb_sigmoid_double_double(double x) {
  const SbScaled parts = sb_exp_parts(-sb_abs(x));
  const SbDoubleDouble decay = sb_dd_plus(parts.value, 1);
  const SbDoubleDouble total = sb_dd_plus(sb_dd_scaled(decay, sb_small_power(parts.exponent)), 1);
  const SbDoubleDouble share = sb_dd(sb_pick(x < 0, decay.hi, 1), sb_pick(x < 0, decay.lo, 0));
  return sb_times_power(sb_dd_divide(share, total), sb_pick(x < 0, parts.exponent, 0));
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_SIGMOID> {
  template <class T>
  static constexpr bool kSuits = sizeof(T) == 8 || kIsa != Isa::neon;

  template <class V>
  struct Prepared {
    V x;
    Pair<V> decay;
    V error;
  };

  template <class V>
  static HWY_INLINE Prepared<V> prepare(V x) {
    const Exponential<V> e(hn::Neg(x));
    return {x, e.times(e.scaled(e.power())), e.error()};
  }

  template <class V>
  static HWY_INLINE Estimate<V> estimate(const Prepared<V>& p) {
    const Pair<V> sum = one_plus(p.decay.high);
    const V low = hn::Add(p.decay.low, sum.low);
    const V y = hn::Div(all<V>(1), hn::Add(sum.high, low));
    return {y, y, hn::NegMulAdd(y, low, hn::NegMulAdd(y, sum.high, all<V>(1))), p.error,
            hn::Lt(hn::Abs(p.x), all<V>(by_type<V>(60, 600)))};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
