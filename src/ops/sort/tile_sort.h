#pragma once

#include "device/rows.h"
#include "ops/sort/keys.h"

/// A tile holds segments of 2^segment_bits keys: whole short rows, or one piece of a long row.
typedef struct {
  SbRows rows;
  SbCodec codec;
  sb_i64 segment_bits, tiles_per_row;
} SbTiling;

/// Merges sorted runs of `run` keys in pairs, within rows of `length` keys.
typedef struct {
  sb_i64 length, run, tiles_per_row;
} SbMergeParams;

#ifdef SB_DEVICE
/// The row and the element at a position of this work-group's tile.
SB_FUNCTION sb_i64 sb_tile_row(const SbTiling* tiling, sb_i32 position) {
  const sb_i64 batch = (sb_u32)sb_group() / (sb_u32)tiling->tiles_per_row;
  return (batch * SB_TILE + position) >> tiling->segment_bits;
}

SB_FUNCTION sb_i64 sb_tile_element(const SbTiling* tiling, sb_i32 position) {
  const sb_i64 piece = (sb_u32)sb_group() % (sb_u32)tiling->tiles_per_row;
  return piece * SB_TILE + (position & ((1 << tiling->segment_bits) - 1));
}

SB_FUNCTION int sb_tile_holds(const SbTiling* tiling, sb_i32 position) {
  return sb_tile_row(tiling, position) < tiling->rows.count &&
         sb_tile_element(tiling, position) < tiling->rows.length;
}

SB_FUNCTION sb_i64 sb_tile_offset(const SbTiling* tiling, sb_i32 position) {
  return sb_row_offset(&tiling->rows, sb_tile_row(tiling, position)) +
         sb_element_offset(&tiling->rows, sb_tile_element(tiling, position));
}

/// Empty places get the largest key, which sorts behind the real ones or equals them.
SB_FUNCTION sb_wide_key sb_tile_key(const SbTiling* tiling, const SB_GLOBAL sb_key* x,
                                    sb_i32 position) {
  if (!sb_tile_holds(tiling, position)) return SB_LARGEST_KEY;
  return sb_key_of(x[sb_tile_offset(tiling, position)], &tiling->codec);
}

/// Sorts each segment with a bitonic network. A thread takes eight keys into registers and does
/// three steps on them between barriers. Starts and ends with a barrier.
SB_FUNCTION void sb_sort_segments(SB_LOCAL sb_wide_key* tile, sb_i32 segment_bits) {
  sb_barrier();
  for (sb_i32 stage = 1; stage <= segment_bits; ++stage) {
    const sb_i32 descending_bit = stage == segment_bits ? 0 : 1 << stage;
    for (sb_i32 top = stage - 1; top >= 0; top -= 3) {
      const sb_i32 shift = top > 2 ? top - 2 : 0;
      const sb_i32 base =
          (sb_thread() >> shift << (shift + 3)) | (sb_thread() & ((1 << shift) - 1));
      sb_wide_key keys[SB_KEYS_PER_THREAD];
#pragma unroll
      for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) keys[i] = tile[sb_slot(base | i << shift)];
#pragma unroll
      for (sb_i32 bit = 2; bit >= 0; --bit) {
#pragma unroll
        for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) {
          if ((i >> bit & 1) != 0 || shift + bit > top) continue;
          const sb_wide_key a = keys[i];
          const sb_wide_key b = keys[i | 1 << bit];
          const int swap = (a > b) != (((base | i << shift) & descending_bit) != 0);
          keys[i] = swap ? b : a;
          keys[i | 1 << bit] = swap ? a : b;
        }
      }
#pragma unroll
      for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) tile[sb_slot(base | i << shift)] = keys[i];
      sb_barrier();
    }
  }
}
#endif
