#pragma once

// The arguments whose result needs no arithmetic. Everything here is the bits of a float64, and a
// result that rounds right to float64 does so to the narrower types too.

#include "numeric/dialect.h"

#define SB_SIGN64 ((sb_u64)1 << 63)
#define SB_INFINITY64 ((sb_u64)0x7ff << 52)
#define SB_NAN64 ((sb_u64)0x7ff8 << 48)

typedef struct {
  /// The results below `low`, at it, and from `high` up.
  sb_u64 low, below, at_low, high, above;
  /// A magnitude under `tiny` gives the argument's bits in the mask, and those of the value.
  sb_u64 tiny, tiny_mask, tiny_value;
} SbEdges;

SB_FUNCTION sb_i64 sb_rank(sb_u64 x) {
  return (sb_i64)x < 0 ? -(sb_i64)(x & ~SB_SIGN64) : (sb_i64)x;
}

SB_FUNCTION int sb_is_edge(SbEdges edges, sb_u64 x) {
  const int low = sb_rank(x) <= sb_rank(edges.low);
  const int high = sb_rank(x) >= sb_rank(edges.high);
  return low | high | ((sb_i64)(x & ~SB_SIGN64) < (sb_i64)edges.tiny);
}

SB_FUNCTION sb_u64 sb_edge_result(SbEdges edges, sb_u64 x) {
  const sb_i64 magnitude = (sb_i64)(x & ~SB_SIGN64);
  sb_u64 result = sb_rank(x) < sb_rank(edges.low) ? edges.below : edges.above;
  result = x == edges.low ? edges.at_low : result;
  result = magnitude < (sb_i64)edges.tiny ? (x & edges.tiny_mask) | edges.tiny_value : result;
  return magnitude > (sb_i64)SB_INFINITY64 ? SB_NAN64 : result;
}
