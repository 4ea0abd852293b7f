#pragma once

// Conversion between any two types, in integer arithmetic alone.

#include "numeric/real_type.h"

/// The bits of an element, zero-extended. A real one has an `im` of 0.
typedef struct {
  sb_u64 re, im;
} SbValue;

/// Any element type, as one integer that a kernel can take as a constant or as a parameter.
SB_FUNCTION sb_i32 sb_type_code(SbType part, sb_i32 parts) {
  return part.kind + 4 * part.bytes + 64 * part.format.exponent_bits + 1024 * parts;
}

SB_FUNCTION sb_i32 sb_parts(sb_i32 code) { return code >> 10 & 3; }

SB_FUNCTION SbType sb_part_type(sb_i32 code) {
  const sb_i32 bytes = code >> 2 & 15;
  const sb_i32 exponent_bits = code >> 6 & 15;
  const SbType type = {code & 3, bytes, {exponent_bits, 8 * bytes - 1 - exponent_bits}};
  return type;
}

/// All the bits of an element.
SB_FUNCTION sb_u64 sb_mask(SbType type) { return ~(sb_u64)0 >> (64 - 8 * type.bytes); }

SB_FUNCTION sb_u64 sb_magnitude(sb_u64 bits, SbFormat format) {
  return bits & (sb_sign_bit(format) - 1);
}

SB_FUNCTION sb_i32 sb_exponent(sb_u64 bits, SbFormat format) {
  return sb_position(bits, format) + sb_least_exponent(format);
}

SB_FUNCTION sb_u64 sb_reformat(sb_u64 bits, SbFormat from, SbFormat to) {
  const sb_u64 magnitude = sb_magnitude(bits, from);
  if (magnitude > sb_infinity(from)) return sb_nan(to);
  const sb_u64 rounded = magnitude == sb_infinity(from)
                             ? sb_infinity(to)
                             : sb_round(sb_significand(bits, from), sb_exponent(bits, from), to);
  return bits != magnitude ? rounded | sb_sign_bit(to) : rounded;
}

/// The largest magnitude that an integer type holds on one side of zero.
SB_FUNCTION sb_u64 sb_integer_limit(SbType type, int negative) {
  if (type.kind == SB_SIGNED) return (sb_mask(type) >> 1) + (negative ? 1 : 0);
  return negative ? 0 : sb_mask(type);
}

SB_FUNCTION sb_u64 sb_truncate(sb_u64 bits, SbFormat from, SbType to) {
  const sb_u64 magnitude = sb_magnitude(bits, from);
  if (magnitude == 0 || magnitude > sb_infinity(from)) return 0;
  const sb_u64 significand = sb_significand(bits, from);
  const sb_i32 exponent = sb_exponent(bits, from);
  sb_u64 whole = sb_integer_limit(to, bits != magnitude);
  if (magnitude < sb_infinity(from) && exponent <= sb_leading_zeros(significand)) {
    const sb_u64 cut = exponent >= 0    ? significand << exponent
                       : exponent > -64 ? significand >> -exponent
                                        : 0;
    whole = cut < whole ? cut : whole;
  }
  return (bits != magnitude ? 0 - whole : whole) & sb_mask(to);
}

SB_FUNCTION sb_u64 sb_convert_part(sb_u64 bits, SbType from, SbType to) {
  if (from.kind == SB_FLOATING) {
    if (to.kind == SB_BOOLEAN) return sb_magnitude(bits, from.format) != 0 ? 1 : 0;
    return to.kind == SB_FLOATING ? sb_reformat(bits, from.format, to.format)
                                  : sb_truncate(bits, from.format, to);
  }
  if (to.kind == SB_BOOLEAN) return bits != 0 ? 1 : 0;
  const sb_u64 value = sb_integer_value(bits, from);
  if (to.kind != SB_FLOATING) return value & sb_mask(to);
  const int negative = from.kind == SB_SIGNED && value >> 63 != 0;
  return sb_round(negative ? 0 - value : value, 0, to.format) |
         (negative ? sb_sign_bit(to.format) : 0);
}

SB_FUNCTION SbValue sb_convert(SbValue value, sb_i32 from, sb_i32 to) {
  if (from == to) return value;
  value.re = sb_convert_part(value.re, sb_part_type(from), sb_part_type(to));
  if (sb_parts(to) == 2) value.im = sb_convert_part(value.im, sb_part_type(from), sb_part_type(to));
  return value;
}
