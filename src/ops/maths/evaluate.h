#pragma once

// One correctly rounded result. Each route gives an interval around the value; if both of its ends
// round alike, so does the value. Otherwise a more precise route tries.

#include "ops/maths/multiword.h"
#include "ops/maths/twofold.h"

#if SB_FLOAT64
SB_FUNCTION SbPair sb_narrowed(SbWide a) {
  const double unit = sb_power_of(SB_ROUNDER + (a.exponent - 53)) * (a.negative ? -1 : 1);
  const sb_u64 next = a.words[0] << 53 | a.words[1] >> 11;
  return sb_pair((double)(sb_i64)(a.words[0] >> 11) * unit,
                 (double)(sb_i64)(next >> 11) * 0x1p-53 * unit);
}

/// As sb_twofold_to_double, for any format and any exponent.
SB_FUNCTION int sb_twofold_to_format(SbScaled y, SbFormat format, sb_u64* bits) {
  const SbPair value = sb_ordered_sum(y.value.hi, y.value.lo);
  *bits = 0;
  if (!(sb_abs(value.hi) > 0)) return value.hi == 0;
  // Rounding changes only at whole 512ths of hi's last place, so the middle of one stands for it.
  const sb_i32 unit = sb_exponent(sb_double_bits(value.hi), sb_float64_format()) - 9;
  const sb_u64 whole = (sb_significand(sb_double_bits(value.hi), sb_float64_format()) << 9) - 1024;
  const double rest = (value.hi < 0 ? -value.lo : value.lo) * sb_power_of(SB_ROUNDER - unit) + 1024;
  const double margin = 0x1p62 * SB_TWOFOLD_ERROR;
  const sb_i32 exponent = unit - 1 + (sb_i32)y.exponent;
  const sb_u64 below = sb_round(2 * (whole + (sb_i32)(rest - margin)) + 1, exponent, format);
  *bits = value.hi < 0 ? below | sb_sign_bit(format) : below;
  return below == sb_round(2 * (whole + (sb_i32)(rest + margin)) + 1, exponent, format);
}

/// sb_twofold, for angles of any size too.
SB_FUNCTION SbScaled sb_twofold_anywhere(sb_i32 function, sb_u64 x) {
  const SbScaled y = sb_twofold(function, sb_double(x));
  if ((function != SB_SIN && function != SB_COS) || sb_is_finite(y.value.hi)) return y;
  return sb_times_power(sb_pair_sine(sb_narrowed(sb_reduced_angle(function, x))), 0);
}
#endif

SB_FUNCTION sb_u64 sb_evaluate(sb_i32 function, sb_u64 bits, SbFormat format) {
  const sb_u64 x = sb_reformat(bits, format, sb_float64_format());
  const SbEdges edges = sb_edges[function - SB_EXP];
  if (sb_is_edge(edges, x))
    return sb_reformat(sb_edge_result(edges, x), sb_float64_format(), format);
#if SB_FLOAT64
  sb_u64 result = 0;
  if (sb_twofold_to_format(sb_twofold_anywhere(function, x), format, &result)) return result;
#endif
  return sb_wide_rounded(sb_multiword(function, x), format);
}
