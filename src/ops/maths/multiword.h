#pragma once

// The last resort, and the only route without float64: Taylor series in wide.h's arithmetic, good
// to 2^-200 of the result (for sin and cos, to 2^-200 absolutely once reduced). It takes the bits
// of a float64 that is no edge.

#include "ops/elementwise/operations.h"
#include "ops/maths/constants.h"

SB_FUNCTION SbFormat sb_float64_format(void) {
  const SbFormat format = {11, 52};
  return format;
}

SB_FUNCTION SbWide sb_widened(sb_u64 x) {
  return sb_wide(sb_significand(x, sb_float64_format()), sb_exponent(x, sb_float64_format()),
                 (int)(x >> 63));
}

/// x (1 + t c1 (1 + t c2 (1 + ...))), as one fraction, with the ratios c of that function's series.
SB_OUTLINED SbWide sb_series(sb_i32 function, SbWide x, SbWide t, sb_i32 terms) {
  SbWide numerator = sb_wide_integer(1);
  SbWide denominator = numerator;
  SB_ROLLED
  for (sb_i32 n = terms; n > 0; --n) {
    const sb_i32 above = function == SB_LOG || function == SB_ERF ? 2 * n - 1 : 1;
    const sb_i32 below = function == SB_EXPM1 ? n + 1
                         : function == SB_LOG ? 2 * n + 1
                         : function == SB_SIN ? 2 * n * (2 * n + 1)
                                              : n * (2 * n + 1);
    denominator = sb_wide_multiply(denominator, sb_wide_integer(below));
    numerator = sb_wide_add(
        denominator, sb_wide_multiply(numerator, sb_wide_multiply(t, sb_wide_integer(above))));
  }
  return sb_wide_divide(sb_wide_multiply(x, numerator), denominator);
}

SB_FUNCTION SbWide sb_wide_plus(SbWide a, sb_i32 n) { return sb_wide_add(a, sb_wide_integer(n)); }

/// exp(x) - `less`, which is 0 or 1.
SB_OUTLINED SbWide sb_wide_exp(SbWide x, sb_i32 less) {
  const SbWide turns = sb_wide_multiply(x, sb_wide_log2e);
  const sb_i32 magnitude =
      turns.exponent < 0 ? 0 : ((sb_i32)(turns.words[0] >> (63 - turns.exponent)) + 1) >> 1;
  const sb_i32 k = x.negative ? -magnitude : magnitude;
  const SbWide r = sb_wide_add(x, sb_wide_multiply(sb_wide_integer(-k), sb_wide_ln2));
  return sb_wide_add(sb_wide_scaled(sb_series(SB_EXPM1, r, r, 42), k),
                     sb_wide_plus(sb_wide(1, k, 0), -less));
}

SB_FUNCTION SbWide sb_wide_log(SbWide x) {
  // Leaves the fraction between the square roots of 1/2 and 2.
  const sb_i32 k = x.exponent - (x.words[0] >> 48 < 0xb505 ? 1 : 0);
  x.exponent -= k;
  const SbWide s = sb_wide_divide(sb_wide_plus(x, -1), sb_wide_plus(x, 1));
  return sb_wide_add(sb_wide_multiply(sb_wide_integer(k), sb_wide_ln2),
                     sb_series(SB_LOG, sb_wide_scaled(s, 1), sb_wide_multiply(s, s), 47));
}

/// The angle in [-pi/2, pi/2] whose sine is the function's value at x. The bits of 1 / pi ahead of
/// the window add whole turns, and those behind it less than 2^-202 of a half turn.
SB_OUTLINED SbWide sb_reduced_angle(sb_i32 function, sb_u64 x) {
  if (function == SB_SIN && sb_widened(x).exponent <= 0) return sb_widened(x);
  const sb_u64 significand = sb_significand(x, sb_float64_format());
  const sb_i32 first = sb_exponent(x, sb_float64_format()) + 127;
  SbWide half_turns = {{0, 0, 0, 0}, 1, 0};
  sb_u64 carry = 0;
  SB_UNROLLED
  for (sb_i32 i = SB_WORDS - 1; i >= 0; --i) {
    const sb_u64 window = sb_inverse_pi_words[(first >> 6) + i] << (first & 63) |
                          sb_inverse_pi_words[(first >> 6) + i + 1] >> 1 >> (63 - (first & 63));
    carry = sb_add_word(&half_turns.words[i], significand * window, carry) +
            sb_multiply_high(significand, window);
  }
  // The top bit is worth a half turn. Taking the nearest whole number of them leaves a signed rest.
  const sb_u64 quarter = (sb_u64)1 << 62;
  const sb_u64 top = half_turns.words[0] + (function == SB_COS ? 2 * quarter : quarter);
  half_turns.words[0] = (top & ~SB_SIGN64) - quarter;
  if (half_turns.words[0] >> 63 != 0) half_turns = sb_wide_complement(half_turns);
  const int flip = (int)((function == SB_SIN ? top ^ x : top) >> 63);
  return sb_wide_flipped(sb_wide_multiply(sb_wide_normalized(half_turns), sb_wide_pi), flip);
}

SB_FUNCTION SbWide sb_odd_series(sb_i32 function, SbWide x, sb_i32 terms) {
  return sb_series(function, x, sb_wide_flipped(sb_wide_multiply(x, x), 1), terms);
}

SB_FUNCTION SbWide sb_multiword(sb_i32 function, sb_u64 bits) {
  const SbWide x = sb_widened(bits);
  switch (function) {
    case SB_EXP:
    case SB_EXPM1:
      return sb_wide_exp(x, function == SB_EXPM1 ? 1 : 0);
    case SB_LOG:
    case SB_LOG1P:
      return sb_wide_log(function == SB_LOG ? x : sb_wide_plus(x, 1));
    case SB_SIN:
    case SB_COS:
      return sb_odd_series(SB_SIN, sb_reduced_angle(function, bits), 31);
    case SB_TANH: {
      const SbWide grown = sb_wide_exp(sb_wide_scaled(x, 1), 1);
      return sb_wide_divide(grown, sb_wide_plus(grown, 2));
    }
    case SB_SIGMOID:
      return sb_wide_divide(sb_wide_integer(1),
                            sb_wide_plus(sb_wide_exp(sb_wide_flipped(x, 1), 0), 1));
    case SB_ERF: {
      const sb_i32 whole = x.exponent > 0 ? (sb_i32)(x.words[0] >> (64 - x.exponent)) : 0;
      return sb_wide_multiply(sb_odd_series(SB_ERF, x, 32 * (2 + whole)), sb_wide_erf_slope);
    }
    default:
      return sb_wide_rsqrt(x);
  }
}
