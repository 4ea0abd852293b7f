#pragma once

// `astype`: sb_convert, and the storage types besides. Kernels that do arithmetic leave this out.

#include "numeric/convert.h"
#include "numeric/storage_format.h"

/// Gives a storage type a code like sb_type_code's. To what loads and stores it, such an element is
/// an unsigned byte.
SB_FUNCTION sb_i32 sb_storage_code(sb_i32 number) {
  const SbType byte = {SB_UNSIGNED, 1, {0, 0}};
  return sb_type_code(byte, 1) + 4096 * number;
}

SB_FUNCTION sb_i32 sb_storage_number(sb_i32 code) { return code >> 12; }

/// The bits of a float32 that rounds to any storage type as the element does. It has the element's
/// first 8 bits, of which the last is set if any were cut off: this is rounding to odd.
SB_FUNCTION sb_u32 sb_sticky_float(sb_u64 bits, SbType type) {
  const SbFormat single = {8, 23};
  sb_u64 significand = 0;
  sb_i32 exponent = 0;
  int negative = 0;
  if (type.kind == SB_FLOATING) {
    const sb_u64 magnitude = sb_magnitude(bits, type.format);
    if (magnitude >= sb_infinity(type.format))
      return (sb_u32)sb_reformat(bits, type.format, single);
    significand = sb_significand(bits, type.format);
    exponent = sb_exponent(bits, type.format);
    negative = bits != magnitude;
  } else {
    const sb_u64 value = sb_integer_value(bits, type);
    negative = type.kind == SB_SIGNED && value >> 63 != 0;
    significand = negative ? 0 - value : value;
  }
  const sb_u32 sign = negative ? 0x80000000 : 0;
  if (significand == 0) return sign;
  const sb_i32 zeros = sb_leading_zeros(significand);
  significand <<= zeros;
  const sb_u64 kept = significand >> 56 | (significand << 8 != 0 ? 1 : 0);
  const sb_u32 rounded = (sb_u32)sb_round(kept, exponent - zeros + 56, single);
  // float8_e8m0fnu tells a tiny number from zero.
  return sign | (rounded != 0 ? rounded : 1);
}

SB_FUNCTION SbValue sb_cast(SbValue value, sb_i32 from, sb_i32 to) {
  if (from == to) return value;
  if (sb_storage_number(from) != 0) {
    const SbType single = {SB_FLOATING, 4, {8, 23}};
    value.re = sb_from_storage((sb_u32)value.re, sb_storage_format(sb_storage_number(from)));
    from = sb_type_code(single, 1);
  }
  if (sb_storage_number(to) == 0) return sb_convert(value, from, to);
  value.re = sb_to_storage(sb_sticky_float(value.re, sb_part_type(from)),
                           sb_storage_format(sb_storage_number(to)));
  return value;
}
