// Merges the results of a row's slices.

#include "ops/select/best.h"

SB_KERNEL merge_best(SB_PARAMS SbBestParams params, const SB_GLOBAL sb_key* x,
                     const SB_GLOBAL sb_i64* slice_scores, const SB_GLOBAL sb_i64* slice_firsts,
                     const SB_GLOBAL sb_i64* slice_lasts, SB_BEST_OUTPUTS) {
  SB_SHARED sb_u64 room[SB_BEST_ROOM];
  const SbTeamMember self = sb_join_team(&params.teams, params.rows.count, params.partials);
  SbBest best = sb_no_best();
  for (sb_i32 i = self.member; i < self.count; i += self.members) {
    const sb_i64 place = self.row * params.partials + i;
    const SbBest slice = {slice_scores[place], slice_firsts[place], slice_lasts[place]};
    best = sb_better(best, slice);
  }
  sb_finish(&params, self, best, room, x, scores, firsts, lasts, values);
}
