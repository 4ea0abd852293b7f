#pragma once

// The hyperbolic cosine.

#include "ops/maths/functions/exp.h"

SB_FUNCTION SbEdge sb_cosh_edge(sb_u64 x) {
  const SbEdges edges = {
      sb_float64(-711), SB_INFINITY64, SB_INFINITY64, sb_float64(711), SB_INFINITY64, SB_TINY64, 0,
      sb_float64(1)};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_cosh_multiword(sb_u64 x) {
  const SbWide grown = sb_exp_multiword(x);
  return sb_wide_scaled(sb_wide_add(grown, sb_wide_divide(sb_wide_integer(1), grown)), -1);
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_cosh_quick(float x) {
  const double grown = sb_exp_quick(sb_float(sb_float_bits(x) & 0x7fffffff)).value;
  return sb_quick_always(sb_fma_double(0.5, grown, 0.5 / grown));
}

SB_FUNCTION SbScaled sb_cosh_double_double(double x) {
  const SbScaled grown = sb_exp_double_double(sb_abs(x));
  const SbDoubleDouble shrunk =
      sb_dd_divide(sb_dd(sb_small_power(-2 * grown.exponent), 0), grown.value);
  return sb_times_power(sb_dd_scaled(sb_dd_add(grown.value, shrunk), 0.5), grown.exponent);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

/// (e^|x| + sign e^-|x|) / 2. Either term is off by the exponential's error, which leaves room for
/// the roundings of the residual and of the sums.
template <class V>
HWY_INLINE Estimate<V> hyperbolic(V x, double sign) {
  const Exponential<V> e(hn::Abs(x));
  const Pair<V> grown = e.times(e.scaled(e.power()));
  const V inverse = hn::Div(all<V>(1), hn::Add(grown.high, grown.low));
  const V residual =
      hn::NegMulAdd(inverse, grown.low, hn::NegMulAdd(inverse, grown.high, all<V>(1)));
  const V shrunk = hn::Mul(inverse, all<V>(sign));
  const Pair<V> sum = ordered_sum(grown.high, shrunk);
  return {hn::Mul(sum.high, all<V>(0.5)), all<V>(0.5),
          hn::Add(grown.low, hn::MulAdd(shrunk, residual, sum.low)),
          hn::Mul(hn::Add(grown.high, inverse), e.error()), hn::Lt(hn::Abs(x), all<V>(600))};
}

template <>
struct Route<SB_COSH> : ForDoubles {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    return hyperbolic(x, 1);
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
