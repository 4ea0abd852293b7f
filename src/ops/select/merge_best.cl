// Merges the results of a row's slices.

#include "ops/select/best.h"

SB_KERNEL merge_best(SB_PARAMS SbBestParams params, const SB_GLOBAL sb_key* x,
                     const SB_GLOBAL sb_i64* slice_scores, const SB_GLOBAL sb_i64* slice_firsts,
                     const SB_GLOBAL sb_i64* slice_lasts, SB_BEST_OUTPUTS) {
  SB_SHARED SbBest shared[SB_GROUP_SIZE];
  const SbSeat seat = sb_take_seat(&params.teams, params.rows.count, params.partials);
  SbBest best = sb_no_best();
  for (sb_i32 i = seat.member; i < seat.count; i += seat.members) {
    const sb_i64 place = seat.row * params.partials + i;
    const SbBest slice = {slice_scores[place], slice_firsts[place], slice_lasts[place]};
    best = sb_better(best, slice);
  }
  sb_finish(&params, seat, best, shared, x, scores, firsts, lasts, values);
}
