#pragma once

// The reduction behind every selection on a device: the highest score in a row, and the first and
// last index that have it. Merging is commutative and associative, so launch geometry cannot
// matter.

#include "device/teams.h"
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

/// The words of local memory that sb_finish takes.
#define SB_BEST_ROOM (3 * SB_GROUP_SIZE)

/// Merges the bests of a team, and has its last member write the outputs.
SB_FUNCTION void sb_finish(const SbBestParams* params, SbTeamMember self, SbBest best,
                           SB_LOCAL sb_u64* room, const SB_GLOBAL sb_key* x, SB_BEST_OUTPUTS) {
  SB_ROLLED
  for (sb_i32 gap = 1; gap < self.members; gap *= 2) {
    sb_u64 words[3] = {(sb_u64)best.score, (sb_u64)best.first, (sb_u64)best.last};
    const int merges = sb_fetch_earlier(self, gap, words, 3, room);
    const SbBest earlier = {(sb_i64)words[0], (sb_i64)words[1], (sb_i64)words[2]};
    if (merges) best = sb_better(best, earlier);
  }
  if (!sb_is_last(self) || self.count == 0) return;
  const sb_i64 place = self.row * params->teams.slices + self.slice;
  if (scores) scores[place] = best.score;
  if (firsts) firsts[place] = best.first;
  if (lasts) lasts[place] = best.last;
  if (values) {
    values[place] =
        x[sb_row_offset(&params->rows, self.row) +
          sb_element_offset(&params->rows, params->value_at_last ? best.last : best.first)];
  }
}
#endif
