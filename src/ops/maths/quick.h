#pragma once

// The first try for float32 and the 16-bit types, in plain doubles. Each value is within
// SB_QUICK_ERROR of the function's, or rounds as that does. Any argument may come, NaN too.

#include "ops/maths/reduction.h"

#if SB_FLOAT64
#define SB_QUICK_ERROR 0x1p-38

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

/// scale * 2^rest.
typedef struct {
  double scale, rest;
} SbPower;

/// 2^(x * factor), with the rest within one half.
SB_FUNCTION SbPower sb_quick_power(double x, double factor) {
  const double rounded = sb_fma_double(x, factor, SB_ROUNDER);
  const SbPower power = {sb_power_of(rounded), sb_fma_double(x, factor, -(rounded - SB_ROUNDER))};
  return power;
}

/// tanh and sigmoid need a division anyway, so they take 2^rest as (even + odd) / (even - odd).
SB_FUNCTION double sb_quick_step(sb_i32 function, float x) {
  const SbPower power = function == SB_TANH ? sb_quick_power(sb_clamped(x, -10, 10), 2 * SB_LOG2E)
                                            : sb_quick_power(sb_clamped(x, -110, 40), -SB_LOG2E);
  const double t = power.rest * power.rest;
  const double odd = power.rest * SB_POLYNOMIAL(sb_quick_tanh, t);
  const double even = SB_POLYNOMIAL(sb_quick_tanh_divisor, t);
  if (function == SB_SIGMOID)
    return (even - odd) / sb_fma_double(power.scale, even + odd, even - odd);
  const double more = 1 + power.scale;
  const double less = 1 - power.scale;
  return sb_fma_double(more, odd, -(less * even)) / sb_fma_double(more, even, -(less * odd));
}

SB_FUNCTION double sb_quick_logarithm(double x) {
  const SbSplit split = sb_split(x);
  const double s = (split.fraction - 1) / (split.fraction + 1);
  const double infinity = sb_double(SB_INFINITY64);
  const double value =
      sb_fma_double(s, SB_POLYNOMIAL(sb_quick_log, s * s), split.exponent * SB_LN2_1);
  // The sum is the value, an infinity or NaN.
  const double beyond = sb_pick(x == 0, -infinity, sb_double(SB_NAN64));
  return value + sb_pick(x > 0, sb_pick(x < infinity, 0, x), beyond);
}

SB_FUNCTION double sb_quick_sine(sb_i32 function, double x) {
  const SbHalfTurns turns = sb_half_turns(function, x);
  const double r = sb_fma_double(-turns.count, SB_PI_2, sb_fma_double(-turns.count, SB_PI_1, x));
  return r * turns.sign * SB_POLYNOMIAL(sb_quick_sin, r * r);
}

/// Larger angles need more bits of pi.
SB_FUNCTION int sb_quick_takes(sb_i32 function, float x) {
  return (function != SB_SIN && function != SB_COS) |
         ((sb_float_bits(x) & 0x7fffffff) < sb_float_bits(0x1p36F));
}

SB_FUNCTION double sb_quick(sb_i32 function, float x) {
  switch (function) {
    case SB_EXP: {
      // At -709 the scale is 0, so a masked argument meets no slow subnormal.
      const SbPower power = sb_quick_power(sb_clamped(x, -709, 100), SB_LOG2E);
      return power.scale * SB_POLYNOMIAL(sb_quick_exp, power.rest);
    }
    case SB_EXPM1: {
      const SbPower power = sb_quick_power(sb_clamped(x, -40, 100), SB_LOG2E);
      return sb_fma_double(power.scale * power.rest, SB_POLYNOMIAL(sb_quick_expm1, power.rest),
                           -(1 - power.scale));
    }
    case SB_LOG:
      return sb_quick_logarithm(x);
    case SB_LOG1P: {
      const double value = sb_quick_logarithm(1 + (double)x);
      return sb_abs(x) < 0x1p-29 ? x : value;
    }
    case SB_SIN:
    case SB_COS:
      return sb_quick_sine(function, x);
    case SB_TANH:
    case SB_SIGMOID:
      return sb_quick_step(function, x);
    case SB_ERF: {
      const double y = sb_clamped(x, -4, 4);
      return y * SB_POLYNOMIAL(sb_quick_erf, y * y) / SB_POLYNOMIAL(sb_quick_erf_divisor, y * y);
    }
    default:
      return 1 / sb_sqrt_double(x);
  }
}
#endif
