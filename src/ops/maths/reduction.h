#pragma once

// Range reduction in doubles, with no branch and no conversion, so that any vector unit can do it.

#include "numeric/real_type.h"
#include "ops/elementwise/operations.h"
#include "ops/maths/constants.h"

#if SB_FLOAT64
#define SB_COUNT(table) ((sb_i32)(sizeof(table) / sizeof((table)[0])))

/// Adding it rounds to an integer, and leaves that plus 1023 in the low bits.
#define SB_ROUNDER (0x1.8p52 + 1023)

/// 2^k for a whole k from -1022 to 1023, given as k + SB_ROUNDER. At -1023 it is 0.
SB_FUNCTION double sb_power_of(double rounded) { return sb_double(sb_double_bits(rounded) << 52); }

SB_FUNCTION double sb_at_least(double x, double least) { return x < least ? least : x; }

/// A positive normal number as fraction * 2^exponent.
typedef struct {
  double fraction, exponent;
} SbSplit;

/// The fraction lies between the square roots of 1/2 and 2.
SB_FUNCTION SbSplit sb_split(double x) {
  const sb_u64 one = (sb_u64)1023 << 52;
  const sb_u64 field = (sb_double_bits(x) + (one - 0x3fe6a09e667f3bcd)) >> 52;
  const SbSplit split = {sb_double(sb_double_bits(x) - (field << 52) + one),
                         sb_double(sb_double_bits(0x1.8p52) | field) - SB_ROUNDER};
  return split;
}

/// sin(x) or cos(x) is sign * sin(x - count * pi), with the difference within about pi / 2.
typedef struct {
  double count, sign;
} SbHalfTurns;

SB_FUNCTION SbHalfTurns sb_half_turns(sb_i32 function, double x) {
  const double rounded = function == SB_SIN ? sb_fma_double(x, SB_INVERSE_PI, 0x1.8p52)
                                            : sb_fma_double(x, SB_INVERSE_PI, 0.5) + 0x1.8p52;
  const SbHalfTurns turns = {function == SB_SIN ? rounded - 0x1.8p52 : rounded - 0x1.8p52 - 0.5,
                             sb_double(sb_double_bits(rounded) << 63 | sb_double_bits(1))};
  return turns;
}
#endif
