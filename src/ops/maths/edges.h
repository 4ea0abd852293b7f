#pragma once

// The arguments whose result needs no arithmetic. Everything here is the bits of a float64, and a
// result that rounds right to float64 does so to the narrower types too.

#include "numeric/dialect.h"

#define SB_SIGN64 ((sb_u64)1 << 63)
#define SB_INFINITY64 ((sb_u64)0x7ff << 52)
#define SB_MINUS_INFINITY64 (SB_SIGN64 | SB_INFINITY64)
#define SB_NAN64 ((sb_u64)0x7ff8 << 48)

#define SB_HALF64 ((sb_u64)1022 << 52)
#define SB_LEAST64 1

// These are pi, pi / 2, pi / 4 and 3 pi / 4.
#define SB_HALF_TURN64 ((sb_u64)0x400921fb54442d18)
#define SB_RIGHT_ANGLE64 ((sb_u64)0x3ff921fb54442d18)
#define SB_OCTANT64 ((sb_u64)0x3fe921fb54442d18)
#define SB_THREE_OCTANTS64 ((sb_u64)0x4002d97c7f3321d2)

/// Under this, a series' second term is too small to move the rounding of its first.
#define SB_TINY64 ((sb_u64)(1023 - 60) << 52)

/// `result` counts only where `holds`.
typedef struct {
  int holds;
  sb_u64 result;
} SbEdge;

/// The edges of a function of one argument.
typedef struct {
  /// The results below `low`, at it, and from `high` up.
  sb_u64 low, below, at_low, high, above;
  /// A magnitude under `tiny` gives the argument's bits in the mask, and those of the value.
  sb_u64 tiny, tiny_mask, tiny_value;
} SbEdges;

/// The mask by which a tiny argument is its own result.
#define SB_ITSELF (~(sb_u64)0)

/// The bits of a whole number other than 0. A device may have no double to spell it with.
SB_FUNCTION sb_u64 sb_float64(sb_i32 n) {
  const sb_u64 magnitude = (sb_u64)(n < 0 ? -n : n);
  const sb_i32 exponent = 63 - sb_leading_zeros(magnitude);
  return (n < 0 ? SB_SIGN64 : 0) + ((sb_u64)(1022 + exponent) << 52) +
         (magnitude << (52 - exponent));
}

/// As sb_pick, for the same reason.
SB_FUNCTION sb_u64 sb_pick_bits(int condition, sb_u64 a, sb_u64 b) {
  const sb_u64 mask = condition ? ~(sb_u64)0 : 0;
  return (a & mask) | (b & ~mask);
}

/// Integers in the order of the numbers. With a branch here, GCC 12 leaves the float64 loops
/// scalar.
SB_FUNCTION sb_i64 sb_rank(sb_u64 x) {
  const sb_u64 sign = 0 - (x >> 63);
  return (sb_i64)(((x & ~SB_SIGN64) ^ sign) - sign);
}

SB_FUNCTION SbEdge sb_edge_of(SbEdges edges, sb_u64 x) {
  const sb_i64 magnitude = (sb_i64)(x & ~SB_SIGN64);
  const int low = sb_rank(x) <= sb_rank(edges.low);
  const int high = sb_rank(x) >= sb_rank(edges.high);
  const int tiny = magnitude < (sb_i64)edges.tiny;
  sb_u64 result = sb_pick_bits(sb_rank(x) < sb_rank(edges.low), edges.below, edges.above);
  result = sb_pick_bits(x == edges.low, edges.at_low, result);
  result = sb_pick_bits(tiny, (x & edges.tiny_mask) | edges.tiny_value, result);
  const SbEdge edge = {low | high | tiny,
                       sb_pick_bits(magnitude > (sb_i64)SB_INFINITY64, SB_NAN64, result)};
  return edge;
}
