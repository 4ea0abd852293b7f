#pragma once

// The float8 and float4 types. float32 holds every one of their values.

#include "numeric/dialect.h"

/// These follow the order of DType, and 0 stands for any other type.
enum { SB_E4M3FN = 1, SB_E5M2, SB_E4M3FNUZ, SB_E5M2FNUZ, SB_E8M0FNU, SB_E2M1FN };

typedef struct {
  sb_i32 fraction_bits, bias;
  /// The sign bit. The one format without it has no zero either: its code 0 is 2^-127.
  sb_u32 sign;
  /// The codes of the largest number, of a positive number past it, and of NaN.
  sb_u32 largest, overflow, nan;
  /// The code that a negative number too small for the format becomes.
  sb_u32 negative_zero;
} SbStorageFormat;

SB_FUNCTION SbStorageFormat sb_storage_format(sb_i32 number) {
  const SbStorageFormat e4m3fn = {3, 7, 0x80, 0x7e, 0x7f, 0x7f, 0x80};
  const SbStorageFormat e5m2 = {2, 15, 0x80, 0x7b, 0x7c, 0x7e, 0x80};
  const SbStorageFormat e4m3fnuz = {3, 8, 0x80, 0x7f, 0x80, 0x80, 0};
  const SbStorageFormat e5m2fnuz = {2, 16, 0x80, 0x7f, 0x80, 0x80, 0};
  const SbStorageFormat e8m0fnu = {0, 127, 0, 0xfe, 0xff, 0xff, 0xff};
  // It has neither infinity nor NaN, so they become its largest number and -0.
  const SbStorageFormat e2m1fn = {1, 1, 0x8, 0x7, 0x7, 0x8, 0x8};
  if (number == SB_E4M3FN) return e4m3fn;
  if (number == SB_E5M2) return e5m2;
  if (number == SB_E4M3FNUZ) return e4m3fnuz;
  if (number == SB_E5M2FNUZ) return e5m2fnuz;
  if (number == SB_E8M0FNU) return e8m0fnu;
  return e2m1fn;
}

/// The bits of the float32 that a code stands for. Any NaN becomes ours.
SB_FUNCTION sb_u32 sb_from_storage(sb_u32 code, SbStorageFormat format) {
  const sb_u32 nan = 0x7fc00000;
  if (format.sign == 0) return code == format.nan ? nan : code == 0 ? 0x400000 : code << 23;
  const sb_u32 magnitude = code & (format.sign - 1);
  const sb_u32 sign = (code & format.sign) != 0 ? 0x80000000 : 0;
  if (magnitude == 0) return sign != 0 && format.negative_zero == 0 ? nan : sign;
  if (magnitude > format.largest)
    return magnitude == format.overflow && magnitude != format.nan ? sign | 0x7f800000 : nan;
  // A subnormal moves up until its leading one is where a normal number implies it.
  const sb_i32 lack = sb_leading_zeros(magnitude) - (63 - format.fraction_bits);
  const sb_i32 shift = lack > 0 ? lack : 0;
  return sign | ((magnitude << (23 - format.fraction_bits + shift)) +
                 ((sb_u32)(127 - format.bias - shift) << 23));
}

/// The code nearest to the float32 with these bits. A tie goes to the even significand, which
/// without fraction bits is the larger power of two. It has no branches, so that loops vectorise.
SB_FUNCTION sb_u32 sb_to_storage(sb_u32 bits, SbStorageFormat format) {
  const sb_u32 magnitude = bits & 0x7fffffff;
  const sb_i32 field = (sb_i32)(magnitude >> 23);
  const sb_i32 own_position = field > 0 ? field - 1 : 0;
  const sb_u32 significand = magnitude - ((sb_u32)own_position << 23);
  // As in sb_round: a subnormal has position 0 and keeps fewer bits.
  const sb_i32 ideal = own_position + format.bias - 127;
  const sb_i32 position = ideal > 0 ? ideal : 0;
  const sb_i32 excess = 23 - format.fraction_bits + position - ideal;
  const sb_i32 dropped = excess < 25 ? excess : 25;
  const sb_u32 nudge = ((sb_u32)1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
  const sb_u32 rounded =
      ((sb_u32)position << format.fraction_bits) + ((significand + nudge) >> dropped);
  // Where code 0 is 2^-127, the first midpoint is at 1.5 times that.
  const sb_u32 least_rounded = format.sign == 0 ? 0x600000 : 0;
  const sb_u32 code = magnitude < least_rounded ? 0 : rounded;
  const sb_u32 capped = code > format.largest ? format.overflow : code;
  // Our NaN has one pattern, whatever the sign of the number that overflowed.
  const sb_u32 sign = capped == format.nan ? 0 : format.sign;
  const sb_u32 negated = capped == 0 ? format.negative_zero : capped | sign;
  // Without a sign bit, only positive numbers have a code. Zero wraps around to join the rest.
  const int has_code = format.sign == 0 ? bits - 1 < 0x7f800000 : magnitude <= 0x7f800000;
  return !has_code ? format.nan : bits != magnitude ? negated : capped;
}
