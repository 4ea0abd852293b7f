#pragma once

// The angle of a point. As in C, its ordinate is the first argument.

#include "ops/maths/functions/atan.h"

SB_FUNCTION SbEdge sb_atan2_edge(sb_u64 y, sb_u64 x) {
  const sb_i64 rise = (sb_i64)(y & ~SB_SIGN64);
  const sb_i64 run = (sb_i64)(x & ~SB_SIGN64);
  const sb_i64 infinity = (sb_i64)SB_INFINITY64;
  const int is_left = (sb_i64)x < 0;
  const int is_level = (rise == 0) | (run >= infinity);
  const int is_upright = (run == 0) | (rise >= infinity);
  sb_u64 angle = sb_pick_bits(is_level, sb_pick_bits(is_left, SB_HALF_TURN64, 0), SB_RIGHT_ANGLE64);
  angle = sb_pick_bits((rise == infinity) & (run == infinity),
                       sb_pick_bits(is_left, SB_THREE_OCTANTS64, SB_OCTANT64), angle);
  const SbEdge edge = {is_level | is_upright, sb_pick_bits((rise > infinity) | (run > infinity),
                                                           SB_NAN64, angle | (y & SB_SIGN64))};
  return edge;
}

/// A tiny slope may be a tie among the subnormals, and its angle lies just under that.
SB_FUNCTION SbWide sb_atan2_multiword(sb_u64 y, sb_u64 x) {
  const SbWide angle = sb_wide_angle(sb_widened(y), sb_widened(x));
  if (angle.exponent > -100) return angle;
  return sb_wide_add(angle, sb_wide_flipped(sb_wide_scaled(angle, -200), 1));
}

#if SB_FLOAT64
/// The origin and two infinities give NaN here.
SB_FUNCTION SbQuick sb_atan2_quick(float y, float x) {
  const double angle = sb_quick_angle(sb_abs(y), sb_abs(x), sb_sign_of(x) < 0);
  return sb_quick_where(angle >= 0, sb_sign_of(y) * angle);
}

SB_FUNCTION SbScaled sb_atan2_double_double(double y, double x) {
  const SbSplit rise = sb_split_any(sb_abs(y));
  const SbSplit run = sb_split_any(sb_abs(x));
  // Past this gap, a small angle is as good as proportional to its slope, and any other constant.
  const double gap = rise.exponent - run.exponent;
  const double kept = sb_within(gap, 100);
  const SbDoubleDouble angle =
      sb_dd_angle(sb_dd(rise.fraction * sb_small_power(kept), 0), sb_dd(run.fraction, 0), x < 0);
  return sb_times_power(sb_dd_scaled(angle, sb_sign_of(y)),
                        sb_pick((x > 0) & (gap < 0), gap - kept, 0));
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_ATAN2> : ForDoubles {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V y, V x) {
    return signed_like(y, angle<false, V>({hn::Abs(y), y}, {hn::Abs(x), x}, hn::Lt(x, all<V>(0))));
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
