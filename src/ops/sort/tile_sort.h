#pragma once

#include "device/rows.h"
#include "ops/sort/keys.h"

/// A tile holds segments of 2^segment_bits keys: whole short rows, or one piece of a long row.
typedef struct {
  SbRows rows;
  SbCodec codec;
  sb_i64 segment_bits, tiles_per_row;
  /// Whether a radix sort follows, so that the tiles need no sorting.
  sb_i64 by_radix;
} SbTiling;

/// Merges sorted runs of `run` keys in pairs, within rows of `length` keys.
typedef struct {
  sb_i64 length, run, tiles_per_row;
} SbMergeParams;

#ifdef SB_DEVICE
// What tiles hold: keys, or with SB_LONG_ENTRIES a 64-bit key and an index in twelve bytes.
#if SB_LONG_ENTRIES
typedef struct {
  sb_i32 high;
  sb_u32 low, index;
} sb_entry;

SB_FUNCTION sb_i64 sb_entry_key(sb_entry entry) {
  return (sb_i64)((sb_u64)entry.high << 32 | entry.low);
}
SB_FUNCTION int sb_after(sb_entry a, sb_entry b) {
  return sb_entry_key(a) != sb_entry_key(b) ? sb_entry_key(a) > sb_entry_key(b) : a.index > b.index;
}
SB_FUNCTION sb_entry sb_last_entry(void) {
  const sb_entry last = {0x7fffffff, 0xffffffff, 0xffffffff};
  return last;
}
/// Field by field, which keeps an array of entries in registers.
SB_FUNCTION sb_entry sb_either(int first, sb_entry a, sb_entry b) {
  const sb_entry chosen = {first ? a.high : b.high, first ? a.low : b.low,
                           first ? a.index : b.index};
  return chosen;
}
#else
typedef sb_wide_key sb_entry;

SB_FUNCTION int sb_after(sb_entry a, sb_entry b) { return a > b; }
SB_FUNCTION sb_entry sb_last_entry(void) { return SB_LARGEST_KEY; }
SB_FUNCTION sb_entry sb_either(int first, sb_entry a, sb_entry b) { return first ? a : b; }
#endif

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
SB_FUNCTION void sb_sort_segments(SB_LOCAL sb_entry* tile, sb_i32 segment_bits) {
  sb_barrier();
  for (sb_i32 stage = 1; stage <= segment_bits; ++stage) {
    const sb_i32 descending_bit = stage == segment_bits ? 0 : 1 << stage;
    for (sb_i32 top = stage - 1; top >= 0; top -= 3) {
      const sb_i32 shift = top > 2 ? top - 2 : 0;
      const sb_i32 base =
          (sb_thread() >> shift << (shift + 3)) | (sb_thread() & ((1 << shift) - 1));
      sb_entry keys[SB_KEYS_PER_THREAD];
#pragma unroll
      for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) keys[i] = tile[sb_slot(base | i << shift)];
#pragma unroll
      for (sb_i32 bit = 2; bit >= 0; --bit) {
#pragma unroll
        for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) {
          if ((i >> bit & 1) != 0 || shift + bit > top) continue;
          const sb_entry a = keys[i];
          const sb_entry b = keys[i | 1 << bit];
          const int swap = sb_after(a, b) != (((base | i << shift) & descending_bit) != 0);
          keys[i] = sb_either(swap, b, a);
          keys[i | 1 << bit] = sb_either(swap, a, b);
        }
      }
#pragma unroll
      for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) tile[sb_slot(base | i << shift)] = keys[i];
      sb_barrier();
    }
  }
}
#endif
