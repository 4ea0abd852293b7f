#pragma once

// A floating-point expansion is a sum of doubles that is never evaluated, and so never rounded.
// Ours have two components, `high` and `low`. They start at -0, as any sum does.

#include "numeric/ball.h"
#include "numeric/convert.h"

/// The arrays are contiguous, and the lows lie `count` elements after the highs.
typedef struct {
  sb_i64 pairs_origin, terms_origin, type, count;
} SbGrowParams;

#if SB_FLOAT64
/// Adds `x` and returns 1, or else changes nothing, because bits would be lost or a component would
/// overflow. An infinity or a NaN goes to `high`, beside which no finite term matters.
SB_FUNCTION int sb_grow(double* high, double* low, double x) {
  const SbType float64 = {SB_FLOATING, 8, {11, 52}};
  double new_high = *high;
  double new_low = *low;
  const double rest = sb_two_sum(&new_high, x);
  const double lost = sb_two_sum(&new_low, rest);
  const int are_finite = sb_is_finite(*high) & sb_is_finite(x);
  // Adding a rest of +0 would change the sign of a sum of -0.
  const int keeps_low = (are_finite == 0) | (rest == 0);
  const int fits = keeps_low | (lost == 0);
  *high = sb_pick(fits, sb_double(sb_from_double(new_high, float64)), *high);
  *low = sb_pick(keeps_low | (fits == 0), *low, new_low);
  return fits;
}
#endif
