#pragma once

// Range reduction in doubles, with no branch and no conversion, so that any vector unit can do it.

#include "numeric/real_type.h"
#include "ops/maths/constants.h"

#if SB_FLOAT64
#define SB_COUNT(table) ((sb_i32)(sizeof(table) / sizeof((table)[0])))

/// Adding it rounds to an integer, and leaves that plus 1023 in the low bits.
#define SB_ROUNDER (0x1.8p52 + 1023)

/// 2^k for a whole k from -1022 to 1023, given as k + SB_ROUNDER. At -1023 it is 0.
SB_FUNCTION double sb_power_of(double rounded) { return sb_double(sb_double_bits(rounded) << 52); }

SB_FUNCTION double sb_at_least(double x, double least) { return x < least ? least : x; }

SB_FUNCTION double sb_within(double x, double reach) {
  return -sb_at_least(-sb_at_least(x, -reach), -reach);
}

/// 1 or -1, for the zeros too.
SB_FUNCTION double sb_sign_of(double x) {
  return sb_double((sb_double_bits(x) & SB_SIGN64) | sb_double_bits(1));
}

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
#endif
