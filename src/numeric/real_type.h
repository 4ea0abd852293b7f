#pragma once

#include "numeric/float_format.h"

enum { SB_FLOATING, SB_SIGNED, SB_UNSIGNED, SB_BOOLEAN };

/// A real element type, or the type of one part of a complex element.
typedef struct {
  sb_i32 kind, bytes;
  /// For SB_FLOATING.
  SbFormat format;
} SbType;

/// An integer element, given as zero-extended bits, modulo 2^64.
SB_FUNCTION sb_u64 sb_integer_value(sb_u64 bits, SbType type) {
  if (type.kind == SB_BOOLEAN) return bits != 0 ? 1 : 0;
  const sb_u64 sign = type.kind == SB_SIGNED ? (sb_u64)1 << (8 * type.bytes - 1) : 0;
  return (bits ^ sign) - sign;
}

/// Exact. Built-in conversions differ between platforms on subnormals and NaN.
SB_FUNCTION float sb_float16_to_float(sb_u32 bits) {
  const sb_u32 magnitude = bits & 0x7fff;
  // Put under the exponent of 2^-14, a subnormal's fraction reads as its value plus 2^-14.
  const sb_u32 subnormal =
      sb_float_bits(sb_float(magnitude << 13 | 0x38800000) - sb_float(0x38800000));
  const sb_u32 other = (magnitude << 13) + (magnitude < 0x7c00 ? 0x38000000 : 0x70000000);
  return sb_float((bits & 0x8000) << 16 | (magnitude < 0x400 ? subnormal : other));
}

#if SB_FLOAT64
/// The element's exact value, or NaN for an integer too long for a double.
SB_FUNCTION double sb_to_double(sb_u64 bits, SbType type) {
  if (type.kind != SB_FLOATING) {
    const sb_u64 value = sb_integer_value(bits, type);
    const sb_u64 limit = (sb_u64)1 << 53;
    const int fits =
        type.bytes < 8 || (type.kind == SB_SIGNED ? value + limit <= 2 * limit : value <= limit);
    return fits ? (double)(sb_i64)value : sb_double((sb_u64)0x7ff8 << 48);
  }
  if (type.bytes == 8) return sb_double(bits);
  if (type.bytes == 4) return sb_float((sb_u32)bits);
  return type.format.exponent_bits == 8 ? sb_float((sb_u32)bits << 16)
                                        : sb_float16_to_float((sb_u32)bits);
}
#endif
