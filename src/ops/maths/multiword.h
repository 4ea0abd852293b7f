#pragma once

// What the multiword routes share: power series in wide.h's arithmetic.

#include "ops/maths/constants.h"

SB_FUNCTION SbFormat sb_float64_format(void) {
  const SbFormat format = {11, 52};
  return format;
}

SB_FUNCTION SbWide sb_widened(sb_u64 x) {
  return sb_wide(sb_significand(x, sb_float64_format()), sb_exponent(x, sb_float64_format()),
                 (int)(x >> 63));
}

SB_FUNCTION SbWide sb_wide_plus(SbWide a, sb_i32 n) { return sb_wide_add(a, sb_wide_integer(n)); }

/// The ratio c(n) of a series' term n to the one before: a quotient of two quadratics in n. Each
/// has its highest coefficient first.
typedef struct {
  sb_i32 above[3], below[3];
} SbRatio;

/// x (1 + t c(1) (1 + t c(2) (1 + ...))), as one fraction.
SB_OUTLINED SbWide sb_series(SbRatio c, SbWide x, SbWide t, sb_i32 terms) {
  SbWide numerator = sb_wide_integer(1);
  SbWide denominator = numerator;
  SB_ROLLED
  for (sb_i32 n = terms; n > 0; --n) {
    const sb_i32 above = (c.above[0] * n + c.above[1]) * n + c.above[2];
    const sb_i32 below = (c.below[0] * n + c.below[1]) * n + c.below[2];
    denominator = sb_wide_multiply(denominator, sb_wide_integer(below));
    numerator = sb_wide_add(
        denominator, sb_wide_multiply(numerator, sb_wide_multiply(t, sb_wide_integer(above))));
  }
  return sb_wide_divide(sb_wide_multiply(x, numerator), denominator);
}

/// The same with t = -x^2.
SB_FUNCTION SbWide sb_odd_series(SbRatio c, SbWide x, sb_i32 terms) {
  return sb_series(c, x, sb_wide_flipped(sb_wide_multiply(x, x), 1), terms);
}
