#pragma once

#include "numeric/float_format.h"

enum { SB_FLOATING, SB_SIGNED, SB_UNSIGNED, SB_BOOLEAN };

/// A real element type, or the type of one part of a complex element.
typedef struct {
  sb_i32 kind, bytes;
  /// Only SB_FLOATING has a format.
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

SB_FUNCTION sb_u32 sb_float_to_float16(float x) {
  const sb_u32 magnitude = sb_float_bits(x) & 0x7fffffff;
  // Beside one half, the unit in the last place is that of a float16 subnormal.
  const sb_u32 subnormal = sb_float_bits(sb_float(magnitude) + 0.5F) - 0x3f000000;
  const sb_u32 normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const sb_u32 rounded = magnitude < 0x38800000 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
  return magnitude > 0x7f800000 ? 0x7e00 : (sb_float_bits(x) >> 16 & 0x8000) | rounded;
}

SB_FUNCTION sb_u32 sb_float_to_bfloat16(float x) {
  const sb_u32 bits = sb_float_bits(x);
  return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/// The type must be floating, and of 2 or 4 bytes.
SB_FUNCTION float sb_to_float(sb_u32 bits, SbType type) {
  if (type.bytes == 4) return sb_float(bits);
  return type.format.exponent_bits == 8 ? sb_float(bits << 16) : sb_float16_to_float(bits);
}

/// Rounded to a floating type of 2 or 4 bytes. Any NaN becomes ours.
SB_FUNCTION sb_u32 sb_from_float(float x, SbType type) {
  if (type.bytes == 4)
    return (sb_float_bits(x) & 0x7fffffff) > 0x7f800000 ? 0x7fc00000 : sb_float_bits(x);
  return type.format.exponent_bits == 8 ? sb_float_to_bfloat16(x) : sb_float_to_float16(x);
}

#if SB_FLOAT64
/// `condition ? a : b` on the bits. Compilers thread plain conditions into branches, and then leave
/// the loop around them scalar.
SB_FUNCTION double sb_pick(int condition, double a, double b) {
  const sb_u64 mask = condition ? ~(sb_u64)0 : 0;
  return sb_double((sb_double_bits(a) & mask) | (sb_double_bits(b) & ~mask));
}

/// A float that rounds to 16 bits as `x` does: `x` itself, or the odd one of the two around it.
SB_FUNCTION float sb_odd_float(double x) {
  const float nearest = (float)x;
  const sb_u64 wanted = sb_double_bits(x) << 1;
  const sb_u64 reached = sb_double_bits(nearest) << 1;
  const sb_u32 beyond = reached > wanted;
  return sb_float((sb_float_bits(nearest) - beyond) | (reached != wanted));
}

/// Rounded once to a floating type. Any NaN becomes ours.
SB_FUNCTION sb_u64 sb_from_double(double x, SbType type) {
  if (type.bytes < 8) return sb_from_float(type.bytes == 4 ? (float)x : sb_odd_float(x), type);
  return sb_double_bits(x) << 1 > (sb_u64)0x7ff << 53 ? (sb_u64)0x7ff8 << 48 : sb_double_bits(x);
}

/// The element's exact value, or NaN for an integer too long for a double.
SB_FUNCTION double sb_to_double(sb_u64 bits, SbType type) {
  if (type.kind != SB_FLOATING) {
    const sb_u64 value = sb_integer_value(bits, type);
    const sb_u64 limit = (sb_u64)1 << 53;
    const int fits =
        type.bytes < 8 || (type.kind == SB_SIGNED ? value + limit <= 2 * limit : value <= limit);
    return fits ? (double)(sb_i64)value : sb_double((sb_u64)0x7ff8 << 48);
  }
  return type.bytes == 8 ? sb_double(bits) : sb_to_float((sb_u32)bits, type);
}
#endif
