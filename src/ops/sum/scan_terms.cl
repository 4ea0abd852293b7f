// A team writes the prefix sums of each slice of each row, starting from `states`, the totals of
// the slices before it. It goes in turns, in which a member sums SB_RUN neighbouring terms. They
// pass through local memory both ways, so that neighbouring threads touch neighbouring elements.

#include "ops/sum/state.h"

/// Where term `i` of a turn waits for the member whose run it is in.
SB_FUNCTION sb_i32 slot_of(SbTeamMember self, sb_i32 i) {
  return sb_thread_of(self, i / SB_RUN) * SB_RUN_PITCH + i % SB_RUN;
}

SB_KERNEL scan_terms(SB_PARAMS SbScanParams params, const SB_GLOBAL sb_u8* x,
                     const SB_GLOBAL sb_i64* states, SB_GLOBAL sb_u8* out,
                     SB_GLOBAL sb_i32* refused) {
  SB_SHARED sb_u64 room[SB_ROOM + (SB_STATE == SB_EXACT_STATE ? 0 : SB_GROUP_SIZE * SB_RUN_PITCH)];
  // For exact sums, the first says whether any row is due. Otherwise each team marks a refusal.
  SB_SHARED sb_i32 marks[SB_STATE == SB_EXACT_STATE ? 1 : SB_GROUP_SIZE];
  const SbTerms* terms = &params.terms;
  const SbReduction* reduction = &params.reduction;
  const SbTeamMember self = sb_join_team(&params.teams, terms->count, terms->length);
  const int due = self.count > 0 && sb_is_due(refused, self.row);
  const sb_i32 turn_size = SB_RUN * self.members;
  sb_i32 turns = (sb_i32)((sb_min(params.teams.slice_length, terms->length) + turn_size - 1) >>
                          params.teams.team_bits) /
                 SB_RUN;
  if (SB_STATE != SB_EXACT_STATE || sb_thread() == 0) marks[sb_thread()] = 0;
  sb_barrier();
#if SB_STATE == SB_EXACT_STATE
  SB_LOCAL sb_u64* tile = room + (sb_pitch_of(reduction) << params.teams.thread_bits);
  if (due) sb_local_max(marks, 1);
  sb_barrier();
  if (marks[0] == 0) turns = -1;
#else
  SB_LOCAL sb_u64* tile = room + SB_ROOM;
#endif

  const SbOffsets row = sb_row_offsets(terms, due ? self.row : 0);
  const SbOffsets step = {terms->loops[terms->kept_rank].stride[0],
                          terms->loops[terms->kept_rank].stride[1]};
  SbState state = sb_empty_state(reduction, room, due);
  for (sb_i64 slice = self.member; due && slice < self.slice; slice += self.members) {
    sb_state_merge(&state, reduction,
                   states + (self.row * params.teams.slices + slice) * sb_state_words(reduction));
  }

  // Turn -1 only totals the earlier slices.
  int all_settled = 1;
  SB_ROLLED
  for (sb_i32 turn = -1; turn < turns; ++turn) {
    const sb_i64 first = self.begin + turn * turn_size;
    const sb_i32 count = due && turn >= 0 ? self.count - turn * turn_size : 0;
    SB_UNROLLED
    for (sb_i32 j = 0; j < SB_RUN; ++j) {
      const sb_i32 i = j * self.members + self.member;
      if (i < count) {
        tile[slot_of(self, i)] =
            sb_load_bits(x, row.x + (first + i) * step.x, sb_input_type(reduction).bytes);
      }
    }
    sb_barrier();

    // The first member holds the sum so far. Each other one takes the run before its own, so that
    // the scan leaves every member with the sum of all that precedes its run.
    const sb_i32 own = self.member * SB_RUN;
    if (due && turn >= 0 && self.member > 0) {
      sb_state_clear(&state, reduction);
      SB_ROLLED
      for (sb_i32 i = own - SB_RUN; i < own && i < count; ++i)
        sb_state_add(&state, reduction, tile[slot_of(self, i)], 0, 0);
    }
    sb_state_scan(&state, reduction, self, room, due);
    sb_barrier();
    SB_ROLLED
    for (sb_i32 i = own; i < own + SB_RUN && i < count; ++i) {
      sb_u64 bits = 0;
      sb_state_add(&state, reduction, tile[slot_of(self, i)], 0, 0);
      all_settled &= sb_state_finish(&state, reduction, &bits);
      tile[slot_of(self, i)] = bits;
    }
    sb_barrier();

    // A thread stores from the very places that it fills in the next turn.
    SB_UNROLLED
    for (sb_i32 j = 0; j < SB_RUN; ++j) {
      const sb_i32 i = j * self.members + self.member;
      if (i < count) {
        sb_store_bits(out, row.y + (first + i) * step.y, reduction->output.bytes,
                      tile[slot_of(self, i)]);
      }
    }
    sb_state_take_last(&state, reduction, self, room, due);
  }

#if SB_STATE == SB_BALL_STATE
  if (!all_settled) sb_local_max(marks + sb_thread_of(self, 0), 1);
  sb_barrier();
  if (!due || self.member != 0) return;
  // The launch that totalled the slices has cleared the row's mark.
  if (!states) refused[self.row] = marks[sb_thread()];
  if (states && marks[sb_thread()] != 0) sb_global_max(refused + self.row, 1);
#endif
}
