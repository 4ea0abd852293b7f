#pragma once

// The natural logarithm.

#include "ops/maths/routes.h"

SB_FUNCTION SbEdge sb_log_edge(sb_u64 x) {
  const SbEdges edges = {0,          SB_NAN64, SB_MINUS_INFINITY64, SB_INFINITY64, SB_INFINITY64,
                         SB_LEAST64, 0,        SB_MINUS_INFINITY64};
  return sb_edge_of(edges, x);
}

/// Of 1 + excess, which lies between the square roots of 1/2 and 2.
SB_FUNCTION SbWide sb_wide_log_near_one(SbWide excess) {
  const SbWide s = sb_wide_divide(excess, sb_wide_plus(excess, 2));
  const SbRatio ratio = {{0, 2, -1}, {0, 2, 1}};  // (2n - 1) / (2n + 1)
  return sb_series(ratio, sb_wide_scaled(s, 1), sb_wide_multiply(s, s), 47);
}

SB_FUNCTION SbWide sb_wide_log(SbWide x) {
  // Leaves the fraction between the square roots of 1/2 and 2.
  const sb_i32 k = x.exponent - (x.words[0] >> 48 < 0xb505 ? 1 : 0);
  x.exponent -= k;
  return sb_wide_add(sb_wide_multiply(sb_wide_integer(k), sb_wide_ln2),
                     sb_wide_log_near_one(sb_wide_plus(x, -1)));
}

/// Adding 1 to a small excess would drop its last bits.
SB_FUNCTION SbWide sb_wide_log1p(SbWide excess) {
  return excess.exponent < -1 ? sb_wide_log_near_one(excess) : sb_wide_log(sb_wide_plus(excess, 1));
}

SB_FUNCTION SbWide sb_log_multiword(sb_u64 x) { return sb_wide_log(sb_widened(x)); }

#if SB_FLOAT64
SB_FUNCTION double sb_quick_logarithm(double x) {
  const SbSplit split = sb_split(x);
  const double s = (split.fraction - 1) / (split.fraction + 1);
  const double infinity = sb_double(SB_INFINITY64);
  const double value =
      sb_fma_double(s, SB_POLYNOMIAL(sb_quick_log, s * s), split.exponent * SB_LN2_1);
  // The sum is the value, an infinity or NaN.
  const double beyond = sb_pick(x == 0, -infinity, sb_double(SB_NAN64));
  return value + sb_pick(x > 0, sb_pick(x < infinity, 0, x), beyond);
}

SB_FUNCTION SbQuick sb_log_quick(float x) { return sb_quick_always(sb_quick_logarithm(x)); }

/// Of (1 + excess) * 2^exponent, where the sum lies between the square roots of 1/2 and 2.
SB_FUNCTION SbDoubleDouble sb_dd_log_near_one(SbDoubleDouble excess, double exponent) {
  const SbDoubleDouble s = sb_dd_divide(excess, sb_dd_plus(excess, 2));
  return sb_dd_add(sb_dd_multiply(sb_dd(exponent, 0), sb_dd(SB_LN2_1, SB_LN2_2)),
                   sb_dd_multiply(s, SB_DD_POLYNOMIAL(sb_dd_log, 5, sb_dd_multiply(s, s))));
}

/// What x exceeds 1 by, once it has lost its power of two. `split` is that of its high part.
SB_FUNCTION SbDoubleDouble sb_dd_excess(SbDoubleDouble x, SbSplit split) {
  return sb_exact_sum(split.fraction - 1,
                      x.lo * sb_small_power(-sb_at_least(split.exponent, -200)));
}

/// Of x * 2^exponent, where x is normal.
SB_FUNCTION SbDoubleDouble sb_dd_logarithm(SbDoubleDouble x, double exponent) {
  const SbSplit split = sb_split(x.hi);
  return sb_dd_log_near_one(sb_dd_excess(x, split), split.exponent + exponent);
}

/// Of (1 + excess) * 2^exponent, where the excess is not negative and keeps all its digits.
SB_FUNCTION SbDoubleDouble sb_dd_log_of_one_plus(SbDoubleDouble excess, double exponent) {
  const SbDoubleDouble sum = sb_dd_plus(excess, 1);
  const SbSplit split = sb_split(sum.hi);
  return sb_dd_log_near_one(sb_dd_pick(split.exponent == 0, excess, sb_dd_excess(sum, split)),
                            split.exponent + exponent);
}

SB_FUNCTION SbScaled sb_log_double_double(double x) {
  const SbScaled lifted = sb_lifted(x);
  return sb_times_power(sb_dd_logarithm(lifted.value, lifted.exponent), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

/// Of x.high, or of the whole pair. The cubic term is off by at most 3 u r^3, and r^3 is under
/// 2^-11 of the result.
template <bool kWhole, class V>
HWY_INLINE Estimate<V> logarithm(Pair<V> x) {
  using Tables = ByType<V, SbFloatLog, SbDoubleLog>;
  const hn::DFromV<V> d;
  // The entries are for [0.75, 1.5), and one of them is centred on 1.
  const auto offset = hn::Sub(words_of(x.high), words_of(all<V>(0.75 - 0x1p-7)));
  const auto index = hn::ShiftRight<kFractionBits<V> - 5>(offset);
  const auto exponent = hn::ShiftRight<kFractionBits<V>>(offset);
  const V inverse = hn::BitCast(d, hn::Sub(words_of(look_up(Tables::inverses, index)),
                                           hn::ShiftLeft<kFractionBits<V>>(exponent)));
  const V twos = hn::ConvertTo(d, exponent);
  // Both are exact: the inverses have few bits, and so have the high parts.
  V r = hn::MulSub(x.high, inverse, all<V>(1));
  const V high = hn::MulAdd(twos, all<V>(Tables::ln2[0]), look_up(Tables::highs, index));
  V low = hn::MulAdd(twos, all<V>(Tables::ln2[1]), look_up(Tables::lows, index));
  if constexpr (kWhole) {
    const Pair<V> whole = ordered_sum(r, hn::Mul(x.low, inverse));
    r = whole.high;
    low = hn::Add(low, hn::NegMulAdd(whole.low, r, whole.low));
  }
  const Pair<V> square = plus_product(r, hn::Mul(r, all<V>(-0.5)), r);
  const Pair<V> sum = ordered_sum(high, square.high);
  low = hn::MulAdd(hn::Mul(hn::Mul(r, r), r), polynomial(Tables::tail, r),
                   hn::Add(low, hn::Add(square.low, sum.low)));
  constexpr double kReach = by_type<V>(0x1p88, 0x1p900);
  return {sum.high, all<V>(1), low, hn::Mul(sum.high, all<V>(by_type<V>(0x1p-34, 0x1p-61))),
          hn::And(hn::Gt(x.high, all<V>(1 / kReach)), hn::Lt(x.high, all<V>(kReach)))};
}

/// Times the constant high + low. The low part of a logarithm is under 2^-12 of it, so a quarter
/// more margin covers one more rounding of that, and its dropped product with the constant's.
template <class V>
HWY_INLINE Estimate<V> logarithm_times(V x, double high, double low) {
  const Estimate<V> y = logarithm<false, V>({x, x});
  const double rest = high - static_cast<hn::TFromV<V>>(high) + low;
  const Pair<V> scaled = product({y.high, y.low}, all<V>(high), all<V>(rest));
  return {scaled.high, y.unit, scaled.low, hn::Mul(y.margin, all<V>(1.25 * high)), y.usable};
}

/// Of a pair that is off by at most 48 u^2 of itself, which a logarithm near 0 feels.
template <class V>
HWY_INLINE Estimate<V> logarithm_of_estimate(Pair<V> x) {
  Estimate<V> y = logarithm<true>(x);
  y.margin = hn::Add(hn::Abs(y.margin), all<V>(64 * kUnit<V> * kUnit<V>));
  return y;
}

template <>
struct Route<SB_LOG> : ForDoublesAndAvx512 {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    return logarithm<false, V>({x, x});
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
