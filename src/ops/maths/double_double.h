#pragma once

// Double-double arithmetic: numbers as the sum of two doubles. Each operation is off by about
// 2^-104: of its result, or for a sum, of its larger operand.

#include "numeric/ball.h"
#include "numeric/real_type.h"

#if SB_FLOAT64
typedef struct {
  double hi, lo;
} SbDoubleDouble;

SB_FUNCTION SbDoubleDouble sb_dd(double hi, double lo) {
  const SbDoubleDouble sum = {hi, lo};
  return sum;
}

SB_FUNCTION SbDoubleDouble sb_exact_sum(double a, double b) {
  const double lost = sb_two_sum(&a, b);
  return sb_dd(a, lost);
}

/// The same, where `b` has no larger an exponent than `a`.
SB_FUNCTION SbDoubleDouble sb_ordered_sum(double a, double b) {
  return sb_dd(a + b, b - ((a + b) - a));
}

SB_FUNCTION SbDoubleDouble sb_exact_product(double a, double b) {
  return sb_dd(a * b, sb_fma_double(a, b, -(a * b)));
}

/// By a power of two, or its negative.
SB_FUNCTION SbDoubleDouble sb_dd_scaled(SbDoubleDouble a, double scale) {
  return sb_dd(a.hi * scale, a.lo * scale);
}

SB_FUNCTION SbDoubleDouble sb_dd_add(SbDoubleDouble a, SbDoubleDouble b) {
  const SbDoubleDouble sum = sb_exact_sum(a.hi, b.hi);
  return sb_ordered_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

SB_FUNCTION SbDoubleDouble sb_dd_plus(SbDoubleDouble a, double b) {
  return sb_dd_add(a, sb_dd(b, 0));
}

/// The low part of a product or quotient may reach a few units in the last place of the high part.
SB_FUNCTION SbDoubleDouble sb_dd_multiply(SbDoubleDouble a, SbDoubleDouble b) {
  const SbDoubleDouble product = sb_exact_product(a.hi, b.hi);
  return sb_dd(product.hi, sb_fma_double(a.hi, b.lo, sb_fma_double(a.lo, b.hi, product.lo)));
}

SB_FUNCTION SbDoubleDouble sb_dd_divide(SbDoubleDouble a, SbDoubleDouble b) {
  const double inverse = 1 / b.hi;
  const double quotient = a.hi * inverse;
  const double rest = sb_fma_double(-quotient, b.hi, a.hi) + sb_fma_double(-quotient, b.lo, a.lo);
  return sb_dd(quotient, rest * inverse);
}

/// Of a number that is not negative.
SB_FUNCTION SbDoubleDouble sb_dd_sqrt(SbDoubleDouble a) {
  const double root = sb_sqrt_double(a.hi);
  return sb_dd(root, (sb_fma_double(-root, root, a.hi) + a.lo) / sb_pick(root > 0, 2 * root, 1));
}

SB_FUNCTION SbDoubleDouble sb_dd_pick(int condition, SbDoubleDouble a, SbDoubleDouble b) {
  return sb_dd(sb_pick(condition, a.hi, b.hi), sb_pick(condition, a.lo, b.lo));
}

/// The terms from number `paired` on are small enough for plain doubles.
SB_FUNCTION SbDoubleDouble sb_dd_polynomial(SB_IN_TABLE SbDoubleDouble* coefficients, sb_i32 count,
                                            sb_i32 paired, SbDoubleDouble t) {
  SbDoubleDouble value = coefficients[count - 1];
  SB_UNROLLED
  for (sb_i32 i = count - 2; i >= 0; --i) {
    if (i >= paired) {
      value = sb_dd(sb_fma_double(value.hi, t.hi, coefficients[i].hi), 0);
    } else {
      const SbDoubleDouble product = sb_dd_multiply(value, t);
      value = sb_exact_sum(coefficients[i].hi, product.hi);
      value.lo += coefficients[i].lo + product.lo;
    }
  }
  return value;
}
#endif
