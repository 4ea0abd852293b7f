#pragma once

#include "numeric/dialect.h"

/// An IEEE binary format: a sign, then these fields.
typedef struct {
  sb_i32 exponent_bits;
  sb_i32 fraction_bits;
} SbFormat;

SB_FUNCTION sb_u64 sb_sign_bit(SbFormat format) {
  return (sb_u64)1 << (format.exponent_bits + format.fraction_bits);
}

SB_FUNCTION sb_u64 sb_infinity(SbFormat format) {
  return sb_sign_bit(format) - ((sb_u64)1 << format.fraction_bits);
}

/// The one NaN that we compute: positive, quiet, with an empty payload.
SB_FUNCTION sb_u64 sb_nan(SbFormat format) {
  return sb_infinity(format) | (sb_u64)1 << (format.fraction_bits - 1);
}

/// The smallest subnormal is 2 to this power.
SB_FUNCTION sb_i32 sb_least_exponent(SbFormat format) {
  return 2 - (1 << (format.exponent_bits - 1)) - format.fraction_bits;
}

/// A finite number is its significand times 2 to the power (its position + the least exponent).
SB_FUNCTION sb_i32 sb_position(sb_u64 bits, SbFormat format) {
  const sb_i32 field = (sb_i32)((bits & (sb_sign_bit(format) - 1)) >> format.fraction_bits);
  return field == 0 ? 0 : field - 1;
}

SB_FUNCTION sb_u64 sb_significand(sb_u64 bits, SbFormat format) {
  const sb_u64 magnitude = bits & (sb_sign_bit(format) - 1);
  return magnitude - ((sb_u64)sb_position(bits, format) << format.fraction_bits);
}

/// The bits of `significand` times 2^exponent, rounded to nearest with ties to even. A longer value
/// may be cut to 56 bits or more, if its lowest bit is then set for whatever was cut off.
SB_FUNCTION sb_u64 sb_round(sb_u64 significand, sb_i32 exponent, SbFormat format) {
  if (significand == 0) return 0;
  const sb_i32 zeros = sb_leading_zeros(significand);
  significand <<= zeros;
  exponent -= zeros;
  // Positions count as in sb_position, so a subnormal has position 0 and keeps fewer bits.
  const sb_i32 ideal = exponent + 63 - format.fraction_bits - sb_least_exponent(format);
  const sb_i32 position = ideal > 0 ? ideal : 0;
  const sb_i32 dropped = 63 - format.fraction_bits + position - ideal;
  if (dropped > 64) return 0;
  if (position >= (1 << format.exponent_bits) - 2) return sb_infinity(format);
  const sb_u64 kept = significand >> 1 >> (dropped - 1);
  const sb_u64 rest = significand << (64 - dropped);
  const sb_u64 midpoint = (sb_u64)1 << 63;
  // A carry out of the significand raises the exponent, up to infinity.
  return ((sb_u64)position << format.fraction_bits) + kept + (rest > midpoint - (kept & 1) ? 1 : 0);
}
