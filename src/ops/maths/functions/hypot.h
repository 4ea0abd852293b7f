#pragma once

// sqrt(x^2 + y^2). As in IEEE 754, an infinity gives infinity even beside NaN.

#include "ops/maths/routes.h"

SB_FUNCTION SbEdge sb_hypot_edge(sb_u64 x, sb_u64 y) {
  const sb_i64 a = (sb_i64)(x & ~SB_SIGN64);
  const sb_i64 b = (sb_i64)(y & ~SB_SIGN64);
  const sb_i64 larger = a > b ? a : b;
  const sb_i64 smaller = a > b ? b : a;
  const sb_i64 infinity = (sb_i64)SB_INFINITY64;
  // Under 2^-30 of the other, an argument adds less than 2^-61 of that.
  const int negligible = (smaller == 0) | (larger - smaller > (sb_i64)31 << 52);
  const SbEdge edge = {negligible | (larger >= infinity), larger <= infinity    ? (sb_u64)larger
                                                          : smaller == infinity ? SB_INFINITY64
                                                                                : SB_NAN64};
  return edge;
}

/// The sum of the squares is exact, in under 180 bits. So a root that is no tie is far enough from
/// one.
SB_FUNCTION SbWide sb_hypot_multiword(sb_u64 x, sb_u64 y) {
  const SbWide squares = sb_wide_add(sb_wide_multiply(sb_widened(x), sb_widened(x)),
                                     sb_wide_multiply(sb_widened(y), sb_widened(y)));
  return sb_wide_snapped(sb_wide_sqrt(squares));
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_hypot_quick(float x, float y) {
  const double squares = (double)x * x + (double)y * y;
  // A NaN may stand beside an infinity.
  return sb_quick_where(squares >= 0, sb_sqrt_double(squares));
}

SB_FUNCTION SbScaled sb_hypot_double_double(double x, double y) {
  // The arguments are near each other in size, so one scale keeps both squares exact.
  const double exponent = sb_pick(sb_abs(x) < 0x1p-300, -600, sb_pick(sb_abs(x) > 0x1p300, 600, 0));
  const double a = x * sb_power_of(SB_ROUNDER - exponent);
  const double b = y * sb_power_of(SB_ROUNDER - exponent);
  const SbDoubleDouble squares = sb_dd_add(sb_exact_product(a, a), sb_exact_product(b, b));
  return sb_times_power(sb_dd_sqrt(squares), exponent);
}
#endif
