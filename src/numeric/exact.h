#pragma once

// An exact sum: a fixed-point number wide enough for any 2^63 terms, in integers alone. It is an
// array of 64-bit words: a few tallies, then base-2^32 digits from the least significant. A digit
// has 31 spare bits, so carries are put off, and two sums merge by adding word to word.

#include "numeric/real_type.h"

// A kernel keeps these arrays in local memory. In a stack frame, they would make a GPU's driver set
// that much aside for every thread that the device can hold.
#ifdef SB_DEVICE
#define SB_IN_SUM SB_LOCAL
#else
#define SB_IN_SUM
#endif

enum {
  SB_NANS,
  SB_PLUS_INFINITIES,
  SB_MINUS_INFINITIES,
  /// Non-zero once any term was other than -0.
  SB_NOT_MINUS_ZERO,
  /// Additions since the last carry.
  SB_PENDING,
  SB_FIRST_DIGIT
};

/// The lowest bit of the number is worth 2^least_exponent.
typedef struct {
  sb_i32 digits, least_exponent;
} SbScale;

SB_FUNCTION sb_i32 sb_words(SbScale scale) { return SB_FIRST_DIGIT + scale.digits; }

/// Finite elements are below 2^width, in units of the least one.
SB_FUNCTION sb_i32 sb_width(SbType type) {
  if (type.kind != SB_FLOATING) return type.kind == SB_BOOLEAN ? 1 : 8 * type.bytes;
  return (1 << type.format.exponent_bits) - 2 + type.format.fraction_bits;
}

SB_FUNCTION SbScale sb_linear_scale(SbType type) {
  const SbScale scale = {(sb_width(type) + 64) / 32 + 2,
                         type.kind == SB_FLOATING ? sb_least_exponent(type.format) : 0};
  return scale;
}

/// The scale for sums of products. It has room for the square of a whole linear sum.
SB_FUNCTION SbScale sb_quadratic_scale(SbType type) {
  const SbScale linear = sb_linear_scale(type);
  const SbScale scale = {2 * linear.digits + 1, 2 * linear.least_exponent};
  return scale;
}

/// Leaves every digit in [0, 2^32) but the top one, which has the sign, and every tally 0 or 1.
SB_FUNCTION void sb_carry(SB_IN_SUM sb_i64* sum, SbScale scale) {
  for (sb_i32 tally = 0; tally < SB_PENDING; ++tally) sum[tally] = sum[tally] != 0 ? 1 : 0;
  sum[SB_PENDING] = 0;
  sb_i64 carry = 0;
  for (sb_i32 i = SB_FIRST_DIGIT; i < sb_words(scale) - 1; ++i) {
    carry += sum[i];
    sum[i] = carry & 0xffffffff;
    carry >>= 32;
  }
  sum[sb_words(scale) - 1] += carry;
}

/// Adds or subtracts `magnitude` times 2^position.
SB_FUNCTION void sb_add_at(SB_IN_SUM sb_i64* sum, SbScale scale, sb_u64 magnitude, sb_i32 position,
                           int negative) {
  SB_IN_SUM sb_i64* digit = sum + SB_FIRST_DIGIT + (position >> 5);
  const sb_u64 low = magnitude << (position & 31);
  const sb_i64 sign = negative ? -1 : 1;
  digit[0] += sign * (sb_i64)(low & 0xffffffff);
  digit[1] += sign * (sb_i64)(low >> 32);
  digit[2] += sign * (sb_i64)(magnitude >> 1 >> (63 - (position & 31)));
  if (++sum[SB_PENDING] >= 1 << 30) sb_carry(sum, scale);
}

/// An element taken apart. If finite, it is `magnitude` times 2^position units.
typedef struct {
  sb_u64 magnitude;
  sb_i32 position;
  int negative, infinite, nan;
} SbTerm;

SB_FUNCTION SbTerm sb_term(sb_u64 bits, SbType type) {
  SbTerm term = {0, 0, 0, 0, 0};
  if (type.kind == SB_FLOATING) {
    const sb_u64 magnitude = bits & (sb_sign_bit(type.format) - 1);
    term.magnitude = sb_significand(bits, type.format);
    term.position = sb_position(bits, type.format);
    term.negative = bits != magnitude;
    term.infinite = magnitude == sb_infinity(type.format);
    term.nan = magnitude > sb_infinity(type.format);
  } else {
    const sb_u64 value = sb_integer_value(bits, type);
    term.negative = type.kind == SB_SIGNED && (sb_i64)value < 0;
    term.magnitude = term.negative ? 0 - value : value;
  }
  return term;
}

SB_FUNCTION void sb_add_term(SB_IN_SUM sb_i64* sum, SbScale scale, SbTerm term) {
  if (term.magnitude != 0 || !term.negative) sum[SB_NOT_MINUS_ZERO] = 1;
  if (term.nan) {
    sum[SB_NANS] = 1;
  } else if (term.infinite) {
    sum[term.negative ? SB_MINUS_INFINITIES : SB_PLUS_INFINITIES] = 1;
  } else {
    sb_add_at(sum, scale, term.magnitude, term.position, term.negative);
  }
}

/// Adds a times b, or with `subtract` its negative, to a sum of quadratic scale.
SB_FUNCTION void sb_add_product(SB_IN_SUM sb_i64* sum, SbScale scale, SbTerm a, SbTerm b,
                                int subtract) {
  const int zero = a.magnitude == 0 || b.magnitude == 0;
  SbTerm product = {a.magnitude * b.magnitude, a.position + b.position,
                    a.negative ^ b.negative ^ subtract, a.infinite || b.infinite, a.nan || b.nan};
  product.nan = product.nan || (product.infinite && zero);
  sb_add_term(sum, scale, product);
  product.magnitude = sb_multiply_high(a.magnitude, b.magnitude);
  product.position += 64;
  if (product.magnitude != 0) sb_add_term(sum, scale, product);
}

#if SB_FLOAT64
/// A finite `x` must be a whole number of the scale's units, and fit it.
SB_FUNCTION void sb_add_double(SB_IN_SUM sb_i64* sum, SbScale scale, double x) {
  const SbType type = {SB_FLOATING, 8, {11, 52}};
  SbTerm term = sb_term(sb_double_bits(x), type);
  term.position += sb_least_exponent(type.format) - scale.least_exponent;
  if (term.position < 0) {
    if (term.position > -64) term.magnitude >>= -term.position;
    term.position = 0;
  }
  sb_add_term(sum, scale, term);
}
#endif

SB_FUNCTION int sb_is_finite_sum(const SB_IN_SUM sb_i64* sum) {
  return (sum[SB_NANS] | sum[SB_PLUS_INFINITIES] | sum[SB_MINUS_INFINITIES]) == 0;
}

SB_FUNCTION void sb_negate(SB_IN_SUM sb_i64* sum, SbScale scale) {
  for (sb_i32 i = SB_FIRST_DIGIT; i < sb_words(scale); ++i) sum[i] = -sum[i];
  sb_carry(sum, scale);
}

/// Replaces the number by its carried magnitude, and returns whether it was negative.
SB_FUNCTION int sb_take_magnitude(SB_IN_SUM sb_i64* sum, SbScale scale) {
  sb_carry(sum, scale);
  const int negative = sum[sb_words(scale) - 1] < 0;
  if (negative) sb_negate(sum, scale);
  return negative;
}

// The rest read a carried magnitude.

SB_FUNCTION sb_i32 sb_bit_length(const SB_IN_SUM sb_i64* sum, SbScale scale) {
  sb_i32 digit = scale.digits - 1;
  while (digit > 0 && sum[SB_FIRST_DIGIT + digit] == 0) --digit;
  return 32 * digit + 64 - sb_leading_zeros((sb_u64)sum[SB_FIRST_DIGIT + digit]);
}

/// The 64 bits from `position` up.
SB_FUNCTION sb_u64 sb_bits_from(const SB_IN_SUM sb_i64* sum, sb_i32 position) {
  const SB_IN_SUM sb_i64* digit = sum + SB_FIRST_DIGIT + (position >> 5);
  const sb_u64 low = (sb_u64)digit[0] | (sb_u64)digit[1] << 32;
  return low >> (position & 31) | (sb_u64)digit[2] << 1 << (63 - (position & 31));
}

SB_FUNCTION int sb_any_bit_below(const SB_IN_SUM sb_i64* sum, sb_i32 position) {
  if (position <= 0) return 0;
  sb_i64 bits = sum[SB_FIRST_DIGIT + (position >> 5)] & (((sb_i64)1 << (position & 31)) - 1);
  for (sb_i32 digit = 0; digit < position >> 5; ++digit) bits |= sum[SB_FIRST_DIGIT + digit];
  return bits != 0;
}

SB_FUNCTION sb_u64 sb_round_magnitude(const SB_IN_SUM sb_i64* sum, SbScale scale, SbFormat format) {
  const sb_i32 length = sb_bit_length(sum, scale);
  const sb_i32 cut = length > 64 ? length - 64 : 0;
  return sb_round(sb_bits_from(sum, cut) | (sb_u64)sb_any_bit_below(sum, cut),
                  cut + scale.least_exponent, format);
}

/// A positive number below 2^191, least significant word first, times 2^exponent.
typedef struct {
  sb_u64 words[3];
  sb_i64 exponent;
} SbDivisor;

/// One step of long division: brings down a bit, and returns the quotient's next.
SB_FUNCTION sb_u64 sb_divide_step(sb_u64* remainder, const SbDivisor* divisor, sb_u64 bit) {
  sb_u64 difference[3];
  sb_u64 borrow = 0;
  for (sb_i32 i = 0; i < 3; ++i) {
    const sb_u64 shifted = remainder[i] << 1 | bit;
    bit = remainder[i] >> 63;
    remainder[i] = shifted;
    difference[i] = shifted - divisor->words[i] - borrow;
    borrow = shifted < divisor->words[i] || (shifted == divisor->words[i] && borrow != 0) ? 1 : 0;
  }
  for (sb_i32 i = 0; i < 3; ++i) remainder[i] = borrow != 0 ? remainder[i] : difference[i];
  return 1 - borrow;
}

/// The quotient, or with `root` its square root, rounded once. The root takes the quotient's bits
/// in pairs as they come, so both stop at 58 bits and keep only whether anything was left over.
SB_FUNCTION sb_u64 sb_round_quotient(const SB_IN_SUM sb_i64* sum, SbScale scale,
                                     const SbDivisor* divisor, int root, SbFormat format) {
  const sb_i32 unit = scale.least_exponent - (sb_i32)divisor->exponent;
  sb_i32 unread = sb_bit_length(sum, scale);
  if (unread == 0) return 0;
  if (root) unread += (unread + unit) & 1;
  sb_u64 remainder[3] = {0, 0, 0};
  sb_u64 result = 0;
  sb_u64 root_remainder = 0;
  while (result >> 57 == 0) {
    sb_u64 bits = 0;
    for (sb_i32 step = 0; step <= root; ++step) {
      --unread;
      const sb_u64 bit =
          unread < 0 ? 0 : (sb_u64)sum[SB_FIRST_DIGIT + (unread >> 5)] >> (unread & 31) & 1;
      bits = bits << 1 | sb_divide_step(remainder, divisor, bit);
    }
    if (root) {
      root_remainder = root_remainder << 2 | bits;
      bits = root_remainder > 4 * result ? 1 : 0;
      root_remainder -= bits * (4 * result + 1);
    }
    result = result << 1 | bits;
  }
  const int inexact = (remainder[0] | remainder[1] | remainder[2] | root_remainder) != 0 ||
                      sb_any_bit_below(sum, unread);
  return sb_round(result | (sb_u64)inexact, root ? (unread + unit) / 2 : unread + unit, format);
}
