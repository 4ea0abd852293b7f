#pragma once

// What the quick routes share. They work in plain doubles.

#include "ops/maths/reduction.h"

#if SB_FLOAT64
#define SB_QUICK_ERROR 0x1p-38

/// Where it is usable, the value is within SB_QUICK_ERROR of the function's, or rounds as that
/// does.
typedef struct {
  double value;
  int usable;
} SbQuick;

SB_FUNCTION SbQuick sb_quick_where(int usable, double value) {
  const SbQuick quick = {value, usable};
  return quick;
}

SB_FUNCTION SbQuick sb_quick_always(double value) { return sb_quick_where(1, value); }

#define SB_POLYNOMIAL(table, t) sb_polynomial(table, SB_COUNT(table), t)

SB_FUNCTION double sb_polynomial(SB_IN_TABLE double* coefficients, sb_i32 count, double t) {
  double value = coefficients[count - 1];
  SB_UNROLLED
  for (sb_i32 i = count - 2; i >= 0; --i) value = sb_fma_double(value, t, coefficients[i]);
  return value;
}

/// NaN passes.
SB_FUNCTION float sb_clamped(float x, float least, float most) {
  x = least > x ? least : x;
  return most < x ? most : x;
}
#endif
