#pragma once

// The functions in pairs of doubles, for an argument that is no edge: the first try for float64,
// and the second for the other types.

#include "ops/maths/reduction.h"

#if SB_FLOAT64
/// Four times the largest error that the tests allow.
#define SB_TWOFOLD_ERROR 0x1p-72

#define SB_PAIR_POLYNOMIAL(table, paired, t) sb_pair_polynomial(table, SB_COUNT(table), paired, t)

/// value * 2^exponent, with a whole exponent. The value is NaN where this route cannot tell.
typedef struct {
  SbPair value;
  double exponent;
} SbScaled;

SB_FUNCTION SbScaled sb_times_power(SbPair value, double exponent) {
  const SbScaled scaled = {value, exponent};
  return scaled;
}

/// 2^k, or for a very low k something as negligible beside 1.
SB_FUNCTION double sb_small_power(double k) {
  return sb_power_of(sb_at_least(k, -200) + SB_ROUNDER);
}

SB_FUNCTION SbPair sb_pair_plus(SbPair a, double b) { return sb_pair_add(a, sb_pair(b, 0)); }

/// exp(x) is (1 + value) * 2^exponent.
SB_FUNCTION SbScaled sb_exp_parts(double x) {
  const double k = sb_fma_double(x, SB_LOG2E, SB_ROUNDER) - SB_ROUNDER;
  // The first difference is exact: it is a multiple of 2^-54 and under one half, or x itself.
  const SbPair r = sb_exact_sum(sb_fma_double(-k, SB_LN2_1, x), -k * SB_LN2_2);
  return sb_times_power(sb_pair_multiply(r, SB_PAIR_POLYNOMIAL(sb_pair_expm1, 7, r)), k);
}

SB_FUNCTION SbScaled sb_twofold_expm1(double x) {
  const SbScaled parts = sb_exp_parts(x);
  return sb_times_power(sb_pair_add(parts.value, sb_exact_sum(1, -sb_small_power(-parts.exponent))),
                        parts.exponent);
}

SB_FUNCTION SbScaled sb_twofold_sigmoid(double x) {
  const SbScaled parts = sb_exp_parts(-sb_abs(x));
  const SbPair decay = sb_pair_plus(parts.value, 1);
  const SbPair total = sb_pair_plus(sb_pair_scaled(decay, sb_small_power(parts.exponent)), 1);
  const SbPair share = sb_pair(sb_pick(x < 0, decay.hi, 1), sb_pick(x < 0, decay.lo, 0));
  return sb_times_power(sb_pair_divide(share, total), sb_pick(x < 0, parts.exponent, 0));
}

/// Of x * 2^exponent, where x is normal.
SB_FUNCTION SbPair sb_twofold_log(SbPair x, double exponent) {
  const SbSplit split = sb_split(x.hi);
  const SbPair excess =
      sb_exact_sum(split.fraction - 1, x.lo * sb_small_power(-sb_at_least(split.exponent, -200)));
  const SbPair s = sb_pair_divide(excess, sb_pair_plus(excess, 2));
  return sb_pair_add(
      sb_pair_multiply(sb_pair(split.exponent + exponent, 0), sb_pair(SB_LN2_1, SB_LN2_2)),
      sb_pair_multiply(s, SB_PAIR_POLYNOMIAL(sb_pair_log, 5, sb_pair_multiply(s, s))));
}

SB_FUNCTION SbPair sb_pair_sine(SbPair r) {
  return sb_pair_multiply(r, SB_PAIR_POLYNOMIAL(sb_pair_sin, 7, sb_pair_multiply(r, r)));
}

/// Three doubles of pi leave the angle off by 2^-157 for each half turn taken from it.
SB_FUNCTION SbPair sb_twofold_sine(sb_i32 function, double x) {
  const SbHalfTurns turns = sb_half_turns(function, x);
  const SbPair first = sb_exact_product(-turns.count, SB_PI_1);
  SbPair r = sb_pair_plus(sb_exact_sum(x, first.hi), first.lo);
  r = sb_pair_add(r, sb_pair_multiply(sb_pair(-turns.count, 0), sb_pair(SB_PI_2, SB_PI_3)));
  const int moderate = sb_abs(x) < 0x1p44;
  const int usable = moderate & (sb_abs(r.hi) > sb_abs(turns.count) * 0x1p-80);
  return sb_pair_scaled(sb_pair_sine(r), sb_pick(usable, turns.sign, sb_double(SB_NAN64)));
}

SB_FUNCTION SbScaled sb_twofold_rsqrt(double x, double exponent) {
  const SbSplit split = sb_split(x);
  const double halves = sb_fma_double(split.exponent, 0.5, SB_ROUNDER) - SB_ROUNDER;
  const double m = split.fraction * sb_small_power(split.exponent - 2 * halves);
  const double y = 1 / sb_sqrt_double(m);
  const SbPair square = sb_exact_product(y, y);
  const double residual = sb_fma_double(-m, square.lo, sb_fma_double(-m, square.hi, 1));
  return sb_times_power(sb_pair(y, 0.5 * y * residual), -0.5 * exponent - halves);
}

SB_FUNCTION SbScaled sb_twofold(sb_i32 function, double x) {
  // x is lifted * 2^exponent, far from the subnormals.
  const double exponent = sb_abs(x) < 0x1p-500 ? -600 : 0;
  const double lifted = x * sb_power_of(SB_ROUNDER - exponent);
  switch (function) {
    case SB_EXP: {
      const SbScaled parts = sb_exp_parts(x);
      return sb_times_power(sb_pair_plus(parts.value, 1), parts.exponent);
    }
    case SB_EXPM1:
      return sb_twofold_expm1(x);
    case SB_LOG:
      return sb_times_power(sb_twofold_log(sb_pair(lifted, 0), exponent), 0);
    case SB_LOG1P:
      return sb_times_power(sb_twofold_log(sb_exact_sum(1, x), 0), 0);
    case SB_SIN:
    case SB_COS:
      return sb_times_power(sb_twofold_sine(function, x), 0);
    case SB_TANH: {
      const SbScaled less = sb_twofold_expm1(2 * x);
      const SbPair more = sb_pair_plus(less.value, sb_small_power(1 - less.exponent));
      return sb_times_power(sb_pair_divide(less.value, more), 0);
    }
    case SB_SIGMOID:
      return sb_twofold_sigmoid(x);
    case SB_ERF: {
      const SbPair t = sb_exact_product(x, x);
      const SbPair ratio = sb_pair_divide(SB_PAIR_POLYNOMIAL(sb_pair_erf, 16, t),
                                          SB_PAIR_POLYNOMIAL(sb_pair_erf_divisor, 16, t));
      return sb_times_power(sb_pair_multiply(sb_pair(lifted, 0), ratio), exponent);
    }
    default:
      return sb_twofold_rsqrt(lifted, exponent);
  }
}

/// Rounds to float64, and tells whether that is sure. It is not for a subnormal or an overflow.
SB_FUNCTION int sb_twofold_to_double(SbScaled y, sb_u64* bits) {
  const double margin = y.value.hi * SB_TWOFOLD_ERROR;
  const double rounded = y.value.hi + (y.value.lo + margin);
  const sb_u64 step = sb_double_bits(y.exponent + 0x1.8p52) - sb_double_bits(0x1.8p52);
  const sb_i64 field = (sb_i64)((sb_double_bits(rounded) << 1 >> 53) + step);
  *bits = sb_double_bits(rounded) + (step << 52);
  return (rounded == y.value.hi + (y.value.lo - margin)) &
         ((step == 0) | ((field > 1) & (field < 2047)));
}
#endif
