#pragma once

// x^y, as exp(y log |x|), with the signs and special cases of IEEE 754.

#include "ops/maths/functions/exp.h"
#include "ops/maths/functions/log.h"

typedef struct {
  int is_whole, is_odd;
} SbParity;

/// Of a finite float64 that is not 0. An infinity counts as even.
SB_FUNCTION SbParity sb_parity(sb_u64 y) {
  const sb_i64 exponent = (sb_i64)(y << 1 >> 53) - 1023;
  const sb_i64 shift = exponent < 0 ? 0 : exponent > 52 ? 52 : exponent;
  // The units' bit comes first, and then the fraction.
  const sb_u64 from_units = (y | (sb_u64)1 << 52) << 11 << shift;
  const int is_whole = (exponent >= 0) & (from_units << 1 == 0);
  const SbParity parity = {is_whole, is_whole & (exponent <= 52) & (from_units != 0)};
  return parity;
}

SB_FUNCTION SbEdge sb_pow_edge(sb_u64 x, sb_u64 y) {
  const sb_i64 base = (sb_i64)(x & ~SB_SIGN64);
  const sb_i64 exponent = (sb_i64)(y & ~SB_SIGN64);
  const sb_i64 one = (sb_i64)sb_float64(1);
  const sb_i64 infinity = (sb_i64)SB_INFINITY64;
  const SbParity parity = sb_parity(y);
  const int is_limit = (base == 0) | (base >= infinity) | (exponent >= infinity);
  const int has_no_root = ((sb_i64)x < 0) & !parity.is_whole & !is_limit;
  const int is_one = (exponent == 0) | (x == (sb_u64)one);
  sb_u64 result = sb_pick_bits((base > one) != ((sb_i64)y < 0), SB_INFINITY64, 0);
  result = sb_pick_bits(base == one, one, result) | sb_pick_bits(parity.is_odd, x & SB_SIGN64, 0);
  result = sb_pick_bits(has_no_root | (base > infinity) | (exponent > infinity), SB_NAN64, result);
  const SbEdge edge = {is_limit | has_no_root | is_one | (base == one),
                       sb_pick_bits(is_one, one, result)};
  return edge;
}

// A logarithm of the result past 1024 is cut to that, which is far out of range either way.

SB_FUNCTION SbWide sb_pow_multiword(sb_u64 x, sb_u64 y) {
  SbWide z = sb_wide_multiply(sb_widened(y), sb_log_multiword(x & ~SB_SIGN64));
  if (z.exponent > 10) z = sb_wide(1024, 0, z.negative);
  return sb_wide_flipped(sb_wide_snapped(sb_wide_exp(z, 0)), sb_parity(y).is_odd & (int)(x >> 63));
}

#if SB_FLOAT64
SB_FUNCTION double sb_sign_of_power(double x, double y) {
  return sb_pick(sb_parity(sb_double_bits(y)).is_odd, sb_sign_of(x), 1);
}

// The exponent multiplies the logarithm's error, so that has longer polynomials than log's own.

SB_FUNCTION SbQuick sb_pow_quick(float x, float y) {
  const SbSplit split = sb_split(sb_abs(x));
  const double s = (split.fraction - 1) / (split.fraction + 1);
  const double z =
      y * sb_fma_double(s, SB_POLYNOMIAL(sb_quick_precise_log2, s * s), split.exponent);
  const SbPower power = sb_quick_power(sb_within(z, 200), 1);
  const double value =
      sb_sign_of_power(x, y) * power.scale * SB_POLYNOMIAL(sb_quick_exp, power.rest);
  const SbEdge edge = sb_pow_edge(sb_double_bits(x), sb_double_bits(y));
  return sb_quick_always(sb_pick(edge.holds, sb_double(edge.result), value));
}

SB_FUNCTION SbScaled sb_pow_double_double(double x, double y) {
  const SbSplit split = sb_split_any(sb_abs(x));
  const SbDoubleDouble s =
      sb_dd_divide(sb_dd(split.fraction - 1, 0), sb_exact_sum(split.fraction, 1));
  const SbDoubleDouble logarithm =
      sb_dd_add(sb_dd_multiply(sb_dd(split.exponent, 0), sb_dd(SB_LN2_1, SB_LN2_2)),
                sb_dd_multiply(s, SB_DD_POLYNOMIAL(sb_dd_precise_log, 8, sb_dd_multiply(s, s))));
  const SbDoubleDouble whole = sb_dd_multiply(logarithm, sb_dd(sb_within(y, 0x1p70), 0));
  const SbDoubleDouble z =
      sb_dd_pick(sb_abs(whole.hi) < 1024, whole, sb_dd(1024 * sb_sign_of(whole.hi), 0));
  const double k = sb_fma_double(z.hi, SB_LOG2E_1, SB_ROUNDER) - SB_ROUNDER;
  const SbDoubleDouble r = sb_dd_add(z, sb_dd_multiply(sb_dd(-k, 0), sb_dd(SB_LN2_1, SB_LN2_2)));
  return sb_times_power(sb_dd_scaled(sb_dd_plus(sb_dd_small_expm1(r), 1), sb_sign_of_power(x, y)),
                        k);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_POW> : ForDoubles {
  /// The error in z = y log |x| is the logarithm's, and one more rounding of its low part. It is
  /// relative in the result, so a large z leaves many results to the next route.
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x, V y) {
    const Estimate<V> log = logarithm<false, V>({hn::Abs(x), x});
    const Pair<V> main = exact_product(y, log.high);
    const Pair<V> z = ordered_sum(main.high, hn::MulAdd(y, log.low, main.low));
    const Exponential<V> e(z);
    const V half = hn::Mul(y, all<V>(0.5));
    const V sign = hn::IfThenZeroElse(hn::Eq(hn::Round(half), half), hn::And(x, all<V>(-0.0)));
    const V power = hn::Xor(e.scaled(e.power()), sign);
    const Pair<V> result = e.times(power);
    const V error = hn::MulAdd(hn::Abs(hn::Mul(y, log.margin)), all<V>(1.25), e.error());
    const Mask<V> is_real = hn::Or(hn::Gt(x, all<V>(0)), hn::Eq(hn::Round(y), y));
    return {result.high, all<V>(1), result.low, hn::Mul(power, error),
            hn::And(hn::And(log.usable, is_real), hn::Lt(hn::Abs(z.high), all<V>(600)))};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
