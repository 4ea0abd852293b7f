#pragma once

// The reduction behind every selection on a device: the highest score in a row, and the first and
// last index that have it. Merging is commutative and associative, so launch geometry cannot
// matter.

#include "device/rows.h"
#include "ops/sort/tile_sort.h"

typedef struct {
  SbRows rows;
  SbTeams teams;
  SbCodec codec;
  /// Whether `values` takes the element at the last index rather than the first.
  sb_i64 value_at_last;
  /// For merge_best: how many partial results each row has.
  sb_i64 partials;
} SbBestParams;

typedef struct {
  SbTiling tiling;
  sb_i64 largest_wins, last_index;
} SbShortModeParams;

#ifdef SB_DEVICE
typedef struct {
  sb_i64 score, first, last;
} SbBest;

SB_FUNCTION SbBest sb_no_best(void) {
  const SbBest none = {-0x7fffffffffffffff - 1, 0x7fffffffffffffff, -1};
  return none;
}

SB_FUNCTION SbBest sb_better(SbBest a, SbBest b) {
  if (a.score != b.score) return a.score > b.score ? a : b;
  a.first = sb_min(a.first, b.first);
  a.last = sb_max(a.last, b.last);
  return a;
}

/// Sets `length` to that of the run of equal keys from `start`, by doubling steps and then halving
/// them. A macro, since OpenCL 1.2 has no function for both local and global memory.
#define SB_MEASURE_RUN(type, length, start, end, key_at)                                    \
  type length = 1;                                                                          \
  while (start + 2 * length <= end && key_at(start + 2 * length - 1) == key_at(start))      \
    length *= 2;                                                                            \
  for (type step = length / 2; step > 0; step /= 2) {                                       \
    if (start + length + step <= end && key_at(start + length + step - 1) == key_at(start)) \
      length += step;                                                                       \
  }

/// The output buffers of these kernels, with one entry per slice of each row. Any may be null.
#define SB_BEST_OUTPUTS                                                        \
  SB_GLOBAL sb_i64 *scores, SB_GLOBAL sb_i64 *firsts, SB_GLOBAL sb_i64 *lasts, \
      SB_GLOBAL sb_key *values

/// Merges the bests of a team, and has its first member write the outputs.
SB_FUNCTION void sb_finish(const SbBestParams* params, SbSeat seat, SbBest best,
                           SB_LOCAL SbBest* shared, const SB_GLOBAL sb_key* x, SB_BEST_OUTPUTS) {
  shared[sb_thread()] = best;
  for (sb_i32 gap = seat.members / 2; gap > 0; gap /= 2) {
    sb_barrier();
    if (seat.member < gap) {
      shared[sb_thread()] =
          sb_better(shared[sb_thread()], shared[sb_thread() + gap * seat.spacing]);
    }
  }
  if (seat.member != 0 || seat.count == 0) return;
  best = shared[sb_thread()];
  const sb_i64 place = seat.row * params->teams.slices + seat.slice;
  if (scores) scores[place] = best.score;
  if (firsts) firsts[place] = best.first;
  if (lasts) lasts[place] = best.last;
  if (values) {
    values[place] =
        x[sb_row_offset(&params->rows, seat.row) +
          sb_element_offset(&params->rows, params->value_at_last ? best.last : best.first)];
  }
}
#endif
