#pragma once

// Numbers as the sum of two doubles. Each operation is off by about 2^-104: of its result, or for
// a sum, of its larger operand.

#include "numeric/ball.h"

#if SB_FLOAT64
typedef struct {
  double hi, lo;
} SbPair;

SB_FUNCTION SbPair sb_pair(double hi, double lo) {
  const SbPair pair = {hi, lo};
  return pair;
}

SB_FUNCTION SbPair sb_exact_sum(double a, double b) {
  const double lost = sb_two_sum(&a, b);
  return sb_pair(a, lost);
}

/// The same, where `b` has no larger an exponent than `a`.
SB_FUNCTION SbPair sb_ordered_sum(double a, double b) { return sb_pair(a + b, b - ((a + b) - a)); }

SB_FUNCTION SbPair sb_exact_product(double a, double b) {
  return sb_pair(a * b, sb_fma_double(a, b, -(a * b)));
}

/// By a power of two, or its negative.
SB_FUNCTION SbPair sb_pair_scaled(SbPair a, double scale) {
  return sb_pair(a.hi * scale, a.lo * scale);
}

SB_FUNCTION SbPair sb_pair_add(SbPair a, SbPair b) {
  const SbPair sum = sb_exact_sum(a.hi, b.hi);
  return sb_ordered_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

/// The low part of a product or quotient may reach a few units in the last place of the high part.
SB_FUNCTION SbPair sb_pair_multiply(SbPair a, SbPair b) {
  const SbPair product = sb_exact_product(a.hi, b.hi);
  return sb_pair(product.hi, sb_fma_double(a.hi, b.lo, sb_fma_double(a.lo, b.hi, product.lo)));
}

SB_FUNCTION SbPair sb_pair_divide(SbPair a, SbPair b) {
  const double inverse = 1 / b.hi;
  const double quotient = a.hi * inverse;
  const double rest = sb_fma_double(-quotient, b.hi, a.hi) + sb_fma_double(-quotient, b.lo, a.lo);
  return sb_pair(quotient, rest * inverse);
}

/// The terms from number `paired` on are small enough for plain doubles.
SB_FUNCTION SbPair sb_pair_polynomial(SB_IN_TABLE SbPair* coefficients, sb_i32 count, sb_i32 paired,
                                      SbPair t) {
  SbPair value = coefficients[count - 1];
  SB_UNROLLED
  for (sb_i32 i = count - 2; i >= 0; --i) {
    if (i >= paired) {
      value = sb_pair(sb_fma_double(value.hi, t.hi, coefficients[i].hi), 0);
    } else {
      const SbPair product = sb_pair_multiply(value, t);
      value = sb_exact_sum(coefficients[i].hi, product.hi);
      value.lo += coefficients[i].lo + product.lo;
    }
  }
  return value;
}
#endif
