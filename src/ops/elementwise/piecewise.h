#pragma once

// One element of each comparison, choice, remainder and rounding to a whole number. They work on
// the bits, and so need no built-in function.

#include "numeric/convert.h"
#include "ops/elementwise/arithmetic.h"

SB_FUNCTION int sb_is_nan_of(sb_u64 x, SbType type) {
  return type.kind == SB_FLOATING && sb_magnitude(x, type.format) > sb_infinity(type.format);
}

/// Integers in the order of the elements. The two zeros are one, and NaN has no place.
SB_FUNCTION sb_i64 sb_place(sb_u64 x, SbType type) {
  if (type.kind == SB_UNSIGNED) return (sb_i64)(x ^ (sb_u64)1 << 63);
  if (type.kind != SB_FLOATING) return (sb_i64)sb_integer_value(x, type);
  const sb_i64 magnitude = (sb_i64)sb_magnitude(x, type.format);
  return x >= sb_sign_bit(type.format) ? -magnitude : magnitude;
}

/// The bits of 1 in a floating format.
SB_FUNCTION sb_u64 sb_one(SbFormat format) {
  return (((sb_u64)1 << (format.exponent_bits - 1)) - 1) << format.fraction_bits;
}

/// 1 if `holds` and neither operand is NaN, and otherwise 0, in the operands' type.
SB_FUNCTION sb_u64 sb_flag(int holds, SbType type, sb_u64 x, sb_u64 y) {
  if (!holds || sb_is_nan_of(x, type) || sb_is_nan_of(y, type)) return 0;
  return type.kind == SB_FLOATING ? sb_one(type.format) : 1;
}

/// x as a whole number, by the rule of SB_FLOOR, SB_CEIL, SB_TRUNC or SB_ROUND.
SB_FUNCTION sb_u64 sb_whole_number(sb_i32 rule, SbType type, sb_u64 x) {
  if (type.kind != SB_FLOATING) return x;
  if (sb_is_nan_of(x, type)) return sb_nan(type.format);
  const sb_i32 fraction_bits = type.format.fraction_bits;
  const sb_u64 magnitude = sb_magnitude(x, type.format);
  const sb_u64 one = sb_one(type.format);
  const sb_i32 exponent = (sb_i32)(magnitude >> fraction_bits) - (sb_i32)(one >> fraction_bits);
  if (exponent >= fraction_bits) return x;
  // Adding `step` to the bits of the whole part gives the next whole number. Under 1 that part is
  // 0.
  const sb_u64 step = exponent < 0 ? one : (sb_u64)1 << (fraction_bits - exponent);
  const sb_u64 tie = exponent < 0 ? one - ((sb_u64)1 << fraction_bits) : step >> 1;
  const sb_u64 rest = exponent < 0 ? magnitude : magnitude & (step - 1);
  // The exponent field of 1 is odd, so this holds there too.
  const int odd = ((magnitude - rest) & step) != 0;
  const int away = rule == SB_ROUND ? rest > tie || (rest == tie && odd)
                                    : rest != 0 && rule == (x != magnitude ? SB_FLOOR : SB_CEIL);
  return x - rest + (away ? step : 0);
}

/// Long division of the significands, ten bits at a time.
SB_FUNCTION sb_u64 sb_floating_rest(SbFormat format, sb_u64 x, sb_u64 y) {
  const sb_u64 divisor = sb_magnitude(y, format);
  if (sb_magnitude(x, format) >= sb_infinity(format) || divisor > sb_infinity(format) ||
      divisor == 0)
    return sb_nan(format);
  if (sb_magnitude(x, format) < divisor) return x;
  const sb_u64 modulus = sb_significand(y, format);
  sb_u64 rest = sb_significand(x, format) % modulus;
  SB_ROLLED
  for (sb_i32 gap = sb_exponent(x, format) - sb_exponent(y, format); gap > 0; gap -= 10)
    rest = (rest << (gap < 10 ? gap : 10)) % modulus;
  return (rest == 0 ? 0 : sb_round(rest, sb_exponent(y, format), format)) |
         (x & sb_sign_bit(format));
}

/// With the sign of x. An integer divided by 0 leaves 0, as in NumPy.
SB_FUNCTION sb_u64 sb_fmod(SbType type, sb_u64 x, sb_u64 y) {
  if (type.kind == SB_FLOATING) return sb_floating_rest(type.format, x, y);
  if (type.kind == SB_UNSIGNED) return y == 0 ? 0 : x % y;
  const sb_i64 divisor = sb_place(y, type);
  // The least integer divided by -1 would trap.
  if (divisor == 0 || divisor == -1) return 0;
  return (sb_u64)(sb_place(x, type) % divisor) & ~(sb_u64)0 >> (64 - 8 * type.bytes);
}

/// With the sign of y. Moving a floating rest to that side is an addition, which may round.
SB_FUNCTION sb_u64 sb_remainder(SbType type, sb_u64 x, sb_u64 y) {
  const sb_u64 rest = sb_fmod(type, x, y);
  const sb_u64 sign = (sb_u64)1 << (8 * type.bytes - 1);
  if (type.kind == SB_UNSIGNED || sb_is_nan_of(rest, type)) return rest;
  if (sb_place(rest, type) == 0) return type.kind == SB_FLOATING ? y & sign : 0;
  if (((rest ^ y) & sign) == 0) return rest;
  return sb_real_operation(SB_ADD, type, rest, y, 0) & (sign - 1 + sign);
}

SB_FUNCTION sb_u64 sb_piecewise(sb_i32 operation, SbType type, sb_u64 x, sb_u64 y, sb_u64 z) {
  switch ((SbOperation)operation) {
    case SB_LESS:
      return sb_flag(sb_place(x, type) < sb_place(y, type), type, x, y);
    case SB_LESS_EQUAL:
      return sb_flag(sb_place(x, type) <= sb_place(y, type), type, x, y);
    case SB_EQUAL:
      return sb_flag(sb_place(x, type) == sb_place(y, type), type, x, y);
    case SB_WHERE: {
      const sb_u64 chosen = sb_place(x, type) != sb_place(0, type) ? y : z;
      return type.kind == SB_BOOLEAN ? sb_integer_value(chosen, type) : chosen;
    }
    case SB_COPYSIGN:
      return sb_magnitude(x, type.format) | (y & sb_sign_bit(type.format));
    case SB_FLOOR:
    case SB_CEIL:
    case SB_TRUNC:
    case SB_ROUND:
      return sb_whole_number(operation, type, x);
    case SB_FMOD:
      return sb_fmod(type, x, y);
    case SB_REMAINDER:
      return sb_remainder(type, x, y);
    case SB_COPY:
      SB_ARITHMETIC_CASES
      SB_MATHS_CASES
      break;
  }
  return 0;
}
