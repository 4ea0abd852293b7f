// Scores the start of each run in rows of sorted keys by the run's length.

#include "ops/select/best.h"

#define KEY_AT(i) row[i]

SB_KERNEL longest_runs(SB_PARAMS SbBestParams params, const SB_GLOBAL sb_key* x, SB_BEST_OUTPUTS) {
  SB_SHARED sb_u64 room[SB_BEST_ROOM];
  const SbTeamMember self = sb_join_team(&params.teams, params.rows.count, params.rows.length);
  SbBest best = sb_no_best();
  for (sb_i32 i = self.member; i < self.count; i += self.members) {
    const SB_GLOBAL sb_key* row = x + self.row * params.rows.length;
    const sb_i64 start = self.begin + i;
    if (start > 0 && row[start - 1] == row[start]) continue;
    SB_MEASURE_RUN(sb_i64, length, start, params.rows.length, KEY_AT)
    const SbBest run = {length, start, start};
    best = sb_better(best, run);
  }
  sb_finish(&params, self, best, room, x, scores, firsts, lasts, values);
}
