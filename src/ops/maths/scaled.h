#pragma once

// The result of a double-double route, and Ziv's rounding test on it.

#include "ops/maths/multiword.h"
#include "ops/maths/reduction.h"

#if SB_FLOAT64
/// Four times the largest error that the tests allow.
#define SB_DD_ERROR 0x1p-72

#define SB_DD_POLYNOMIAL(table, paired, t) sb_dd_polynomial(table, SB_COUNT(table), paired, t)

/// value * 2^exponent, with a whole exponent. The value is NaN where this route cannot tell.
typedef struct {
  SbDoubleDouble value;
  double exponent;
} SbScaled;

SB_FUNCTION SbScaled sb_times_power(SbDoubleDouble value, double exponent) {
  const SbScaled scaled = {value, exponent};
  return scaled;
}

/// 2^k, or for a very low k something as negligible beside 1.
SB_FUNCTION double sb_small_power(double k) {
  return sb_power_of(sb_at_least(k, -200) + SB_ROUNDER);
}

/// The same number, with a value that is far from the subnormals.
SB_FUNCTION SbScaled sb_lifted(double x) {
  const double exponent = sb_abs(x) < 0x1p-500 ? -600 : 0;
  return sb_times_power(sb_dd(x * sb_power_of(SB_ROUNDER - exponent), 0), exponent);
}

/// As sb_split, for a subnormal too.
SB_FUNCTION SbSplit sb_split_any(double x) {
  const SbScaled lifted = sb_lifted(x);
  SbSplit split = sb_split(lifted.value.hi);
  split.exponent += lifted.exponent;
  return split;
}

SB_FUNCTION SbDoubleDouble sb_narrowed(SbWide a) {
  const double unit = sb_power_of(SB_ROUNDER + (a.exponent - 53)) * (a.negative ? -1 : 1);
  const sb_u64 next = a.words[0] << 53 | a.words[1] >> 11;
  return sb_dd((double)(sb_i64)(a.words[0] >> 11) * unit,
               (double)(sb_i64)(next >> 11) * 0x1p-53 * unit);
}

/// Rounds to float64, and tells whether that is sure. It is not for a subnormal or an overflow.
SB_FUNCTION int sb_dd_to_double(SbScaled y, sb_u64* bits) {
  const double margin = y.value.hi * SB_DD_ERROR;
  const double rounded = y.value.hi + (y.value.lo + margin);
  const sb_u64 step = sb_double_bits(y.exponent + 0x1.8p52) - sb_double_bits(0x1.8p52);
  const sb_i64 field = (sb_i64)((sb_double_bits(rounded) << 1 >> 53) + step);
  *bits = sb_double_bits(rounded) + (step << 52);
  return (rounded == y.value.hi + (y.value.lo - margin)) &
         ((step == 0) | ((field > 1) & (field < 2047)));
}

/// As sb_dd_to_double, for any format and any exponent.
SB_FUNCTION int sb_dd_to_format(SbScaled y, SbFormat format, sb_u64* bits) {
  const SbDoubleDouble value = sb_ordered_sum(y.value.hi, y.value.lo);
  *bits = 0;
  if (!(sb_abs(value.hi) > 0)) return value.hi == 0;
  // Rounding changes only at whole 512ths of hi's last place, so the middle of one stands for it.
  const sb_i32 unit = sb_exponent(sb_double_bits(value.hi), sb_float64_format()) - 9;
  const sb_u64 whole = (sb_significand(sb_double_bits(value.hi), sb_float64_format()) << 9) - 1024;
  const double rest = (value.hi < 0 ? -value.lo : value.lo) * sb_power_of(SB_ROUNDER - unit) + 1024;
  const double margin = 0x1p62 * SB_DD_ERROR;
  const sb_i32 exponent = unit - 1 + (sb_i32)y.exponent;
  const sb_u64 below = sb_round(2 * (whole + (sb_i32)(rest - margin)) + 1, exponent, format);
  *bits = value.hi < 0 ? below | sb_sign_bit(format) : below;
  return below == sb_round(2 * (whole + (sb_i32)(rest + margin)) + 1, exponent, format);
}
#endif
