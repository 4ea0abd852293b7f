// The whole of mode for rows that fit a tile: sort in local memory, find the longest run, and look
// its key up among the keys as they were loaded. The atomics are integer maxima, free of order.

#include "ops/select/best.h"

#define KEY_AT(i) tile[sb_slot(i)]

SB_KERNEL short_modes(SB_PARAMS SbShortModeParams params, const SB_GLOBAL sb_key* x,
                      SB_GLOBAL sb_key* values, SB_GLOBAL sb_i64* indices,
                      SB_GLOBAL sb_i64* counts) {
  SB_SHARED sb_wide_key tile[SB_TILE_SLOTS];
  // Per row: the best run as length * SB_TILE + start, and the best index. Where the smaller start
  // or index is to win, its bits are inverted.
  SB_SHARED sb_i32 best_run[SB_GROUP_SIZE];
  SB_SHARED sb_i32 best_index[SB_GROUP_SIZE];
  const SbTiling* tiling = &params.tiling;
  const sb_i32 bits = (sb_i32)tiling->segment_bits;
  const sb_i32 row_length = (sb_i32)tiling->rows.length;
  const sb_i32 start_flip = params.largest_wins ? 0 : SB_TILE - 1;
  const sb_i32 index_flip = params.last_index ? 0 : SB_TILE - 1;

  sb_wide_key loaded[SB_KEYS_PER_THREAD];
#pragma unroll
  for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) {
    loaded[i] = sb_tile_key(tiling, x, i * SB_GROUP_SIZE + sb_thread());
    KEY_AT(i * SB_GROUP_SIZE + sb_thread()) = loaded[i];
  }
  best_run[sb_thread()] = 0;
  best_index[sb_thread()] = 0;
  sb_sort_segments(tile, bits);

  // A thread's eight neighbouring keys lie in one row, so one atomic serves them all.
  const sb_i32 first = sb_thread() * SB_KEYS_PER_THREAD;
  const sb_i32 row_start = first >> bits << bits;
  const sb_i32 row_end = row_start + row_length;
  sb_i32 longest = 0;
  for (sb_i32 start = first; start < first + SB_KEYS_PER_THREAD && start < row_end; ++start) {
    if (start > row_start && KEY_AT(start - 1) == KEY_AT(start)) continue;
    SB_MEASURE_RUN(sb_i32, length, start, row_end, KEY_AT)
    const sb_i32 run = length * SB_TILE + (start ^ start_flip);
    longest = run > longest ? run : longest;
  }
  if (longest > 0) sb_local_max(&best_run[first >> bits], longest);
  sb_barrier();

#pragma unroll
  for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) {
    const sb_i32 position = i * SB_GROUP_SIZE + sb_thread();
    const sb_i32 row = position >> bits;
    if (position - (row << bits) < row_length &&
        loaded[i] == KEY_AT(best_run[row] % SB_TILE ^ start_flip)) {
      sb_local_max(&best_index[row], position ^ index_flip);
    }
  }
  sb_barrier();

  if (sb_thread() >= SB_TILE >> bits) return;
  const sb_i32 position = best_index[sb_thread()] ^ index_flip;
  if (!sb_tile_holds(tiling, position)) return;
  const sb_i64 row = sb_tile_row(tiling, position);
  values[row] = x[sb_tile_offset(tiling, position)];
  indices[row] = sb_tile_element(tiling, position);
  counts[row] = best_run[sb_thread()] / SB_TILE;
}
