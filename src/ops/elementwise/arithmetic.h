#pragma once

// One element of each arithmetic operation, for the reference and the devices.

#include "ops/elementwise/complex.h"
#include "ops/table.h"

#define SB_OTHER_GROUPS_CASES   \
  SB_CONVERSION_TABLE(SB_LABEL) \
  SB_PIECEWISE_CASES            \
  SB_MATHS_CASES

SB_FUNCTION sb_u64 sb_integer_operation(sb_i32 operation, SbType type, sb_u64 x, sb_u64 y,
                                        sb_u64 z) {
  x = sb_integer_value(x, type);
  y = sb_integer_value(y, type);
  const int below = type.kind == SB_SIGNED ? (sb_i64)x < (sb_i64)y : x < y;
  switch ((SbOperation)operation) {
    case SB_ADD:
      return type.kind == SB_BOOLEAN ? x | y : x + y;
    case SB_SUBTRACT:
      return x - y;
    case SB_MULTIPLY:
      return x * y;
    case SB_MAXIMUM:
      return below ? y : x;
    case SB_MINIMUM:
      return below ? x : y;
    case SB_FMA:
      return x * y + z;
    case SB_NEGATIVE:
      return 0 - x;
    case SB_ABS:
      return type.kind == SB_SIGNED && (sb_i64)x < 0 ? 0 - x : x;
    case SB_DIVIDE:
    case SB_SQRT:
      SB_OTHER_GROUPS_CASES
      break;
  }
  return 0;
}

#if SB_FLOAT64
SB_FUNCTION double sb_double_operation(sb_i32 operation, double x, double y, double z) {
  switch ((SbOperation)operation) {
    case SB_ADD:
      return x + y;
    case SB_SUBTRACT:
      return x - y;
    case SB_MULTIPLY:
      return x * y;
    case SB_DIVIDE:
      return x / y;
    case SB_FMA:
      return sb_fma_double(x, y, z);
    case SB_SQRT:
      return sb_sqrt_double(x);
    case SB_MAXIMUM:
    case SB_MINIMUM:
    case SB_NEGATIVE:
    case SB_ABS:
      SB_OTHER_GROUPS_CASES
      break;
  }
  return 0;
}

/// For 16-bit operands, whose product is exact: a double that rounds to them as x * y + z does.
SB_FUNCTION double sb_odd_fma(double x, double y, double z) {
  double sum = x * y;
  const double lost = sb_two_sum(&sum, z);
  const sb_u64 beyond = sb_double_bits(lost * sum) >> 63;
  return sb_pick(sb_abs(lost) > 0, sb_double((sb_double_bits(sum) - beyond) | 1), sum);
}
#endif

/// A type with over twice the digits rounds these as the narrower one would, were it the only one.
/// So float32 serves the 16-bit types, and float64 a device whose float32 division is not exact.
SB_FUNCTION float sb_float_operation(sb_i32 operation, float x, float y, float z) {
  switch ((SbOperation)operation) {
    case SB_ADD:
      return x + y;
    case SB_SUBTRACT:
      return x - y;
    case SB_MULTIPLY:
      return x * y;
    case SB_FMA:
      return sb_fma_float(x, y, z);
#if SB_EXACT_DIVISION
    case SB_DIVIDE:
      return x / y;
    case SB_SQRT:
      return sb_sqrt_float(x);
#else
    case SB_DIVIDE:
    case SB_SQRT:
#if SB_FLOAT64
      // Adding a zero that it cannot know keeps the compiler from going back to float32.
      return (float)sb_double_operation(operation, (double)x - z, y, 0);
#endif
#endif
    case SB_MAXIMUM:
    case SB_MINIMUM:
    case SB_NEGATIVE:
    case SB_ABS:
      SB_OTHER_GROUPS_CASES
      break;
  }
  return 0;
}

SB_FUNCTION sb_u64 sb_float_extreme(int largest, SbFormat format, sb_u64 x, sb_u64 y) {
  if (sb_magnitude(x, format) > sb_infinity(format) ||
      sb_magnitude(y, format) > sb_infinity(format))
    return sb_nan(format);
  // Bits order positive numbers; a sign bit on either side turns the order round.
  const int below = (x | y) >= sb_sign_bit(format) ? x > y : x < y;
  return below == largest ? y : x;
}

SB_FUNCTION sb_u64 sb_real_operation(sb_i32 operation, SbType type, sb_u64 x, sb_u64 y, sb_u64 z) {
  if (type.kind != SB_FLOATING)
    return sb_integer_operation(operation, type, x, y, z) & sb_mask(type);
  if (operation == SB_NEGATIVE) return x ^ sb_sign_bit(type.format);
  if (operation == SB_ABS) return sb_magnitude(x, type.format);
  if (operation == SB_MAXIMUM || operation == SB_MINIMUM)
    return sb_float_extreme(operation == SB_MAXIMUM, type.format, x, y);
#if SB_FLOAT64
  if (type.bytes == 8 || (type.bytes == 2 && operation == SB_FMA)) {
    const double a = sb_to_double(x, type);
    const double b = sb_to_double(y, type);
    const double c = sb_to_double(z, type);
    return sb_from_double(
        type.bytes == 8 ? sb_double_operation(operation, a, b, c) : sb_odd_fma(a, b, c), type);
  }
#endif
  return sb_from_float(
      sb_float_operation(operation, sb_to_float((sb_u32)x, type), sb_to_float((sb_u32)y, type),
                         sb_to_float((sb_u32)z, type)),
      type);
}

SB_FUNCTION SbValue sb_complex_operation(sb_i32 operation, SbType type, SbValue x, SbValue y) {
  SbValue result = {0, 0};
#if SB_FLOAT64
  const SbComplex z = sb_complex(sb_to_double(x.re, type), sb_to_double(x.im, type));
  const SbComplex w = sb_complex(sb_to_double(y.re, type), sb_to_double(y.im, type));
  if (operation == SB_MULTIPLY || operation == SB_DIVIDE) {
    const SbComplex wide = operation == SB_MULTIPLY ? sb_complex_product(z, w)
                                                    : sb_complex_quotient(z, w, type.bytes == 4);
    result.re = sb_from_double(wide.re, type);
    result.im = sb_from_double(wide.im, type);
    return result;
  }
#ifdef SB_DEVICE  // The reference takes no short cut.
  float single = 0;
  double wide = 0;
  if (operation == SB_ABS &&
      (type.bytes == 4 ? sb_single_magnitude(z, &single) : sb_double_magnitude(z, &wide))) {
    result.re = type.bytes == 4 ? sb_float_bits(single) : sb_double_bits(wide);
    return result;
  }
#endif
#endif
  if (operation == SB_ABS) {
    result.re = sb_exact_magnitude(x.re, x.im, type.format);
  } else {
    result.re = sb_real_operation(operation, type, x.re, y.re, 0);
    result.im = sb_real_operation(operation, type, x.im, y.im, 0);
  }
  return result;
}

/// The operands are of the type `code`, and those that the operation lacks are 0.
SB_FUNCTION SbValue sb_arithmetic(sb_i32 operation, sb_i32 code, SbValue x, SbValue y, SbValue z) {
  if (operation == SB_COPY) return x;
  if (sb_parts(code) == 2) return sb_complex_operation(operation, sb_part_type(code), x, y);
  x.re = sb_real_operation(operation, sb_part_type(code), x.re, y.re, z.re);
  return x;
}
