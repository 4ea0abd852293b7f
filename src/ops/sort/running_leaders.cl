// Running extremes. A team takes its slice in turns, each member a few neighbouring elements. With
// no outputs it only records the slice's leader, from which the later slices then start.

#include "device/teams.h"
#include "ops/sort/entries.h"

enum { EACH = 4 };

typedef struct {
  sb_i64 key, index;
} Leader;

SB_FUNCTION Leader better(Leader a, Leader b) {
  return b.key > a.key || (b.key == a.key && b.index > a.index) ? b : a;
}

SB_FUNCTION Leader leader_of(SbTeamMember self, sb_i32 member, Leader own, SB_LOCAL sb_u64* room) {
  sb_u64 words[2] = {(sb_u64)own.key, (sb_u64)own.index};
  sb_fetch_from(self, member, words, 2, room);
  const Leader fetched = {(sb_i64)words[0], (sb_i64)words[1]};
  return fetched;
}

/// The best of `carried` and of what the earlier members have. `carried` then takes in all members.
SB_FUNCTION Leader lead_before(SB_LOCAL sb_u64* room, SbTeamMember self, Leader own,
                               Leader* carried) {
  SB_ROLLED
  for (sb_i32 gap = 1; gap < self.members; gap *= 2) {
    sb_u64 words[2] = {(sb_u64)own.key, (sb_u64)own.index};
    const int merges = sb_fetch_earlier(self, gap, words, 2, room);
    const Leader earlier = {(sb_i64)words[0], (sb_i64)words[1]};
    if (merges) own = better(own, earlier);
  }
  const Leader previous = leader_of(self, self.member > 0 ? self.member - 1 : 0, own, room);
  const Leader before = self.member == 0 ? *carried : better(*carried, previous);
  *carried = better(*carried, leader_of(self, self.members - 1, own, room));
  return before;
}

SB_KERNEL running_leaders(SB_PARAMS SbRunningParams params, const SB_GLOBAL sb_u8* x,
                          SB_GLOBAL Leader* slice_leaders, SB_GLOBAL sb_u8* values,
                          SB_GLOBAL sb_i64* indices) {
  SB_SHARED sb_u64 room[2 * SB_GROUP_SIZE];
  const SbTeamMember self = sb_join_team(&params.teams, params.rows.count, params.rows.length);
  const sb_i32 bytes = (sb_i32)params.reader.bytes;
  const sb_i64 stride = sb_row_stride(&params.rows);
  const sb_i64 start = sb_row_offset(&params.rows, self.row);
  const sb_i64 first_result = sb_result_offset(&params.out, self.row);
  const Leader none = {-SB_LARGEST_KEY - 1, -1};
  Leader carried = none;

  // Turn -1 takes the earlier slices, or without outputs the whole of this one.
  const sb_i32 turn_size = EACH * self.members;
  const sb_i32 turns =
      values ? (sb_i32)((params.teams.slice_length + turn_size - 1) / turn_size) : 0;
  for (sb_i32 turn = values && !slice_leaders ? 0 : -1; turn < turns; ++turn) {
    const sb_i32 first = turn * turn_size + self.member * EACH;
    sb_u64 bits[EACH] = {0};
    Leader own = none;
    if (turn >= 0) {
#pragma unroll
      for (sb_i32 j = 0; j < EACH; ++j) {
        if (first + j >= self.count) continue;
        const sb_i64 i = self.begin + first + j;
        bits[j] = sb_load_bits(x, start + i * stride, bytes);
        const Leader next = {sb_read_key(&params.reader, bits[j]), i};
        if (next.key >= own.key) own = next;
      }
    } else if (values) {
      for (sb_i64 slice = self.member; slice < self.slice && self.count > 0; slice += self.members)
        own = better(own, slice_leaders[self.row * params.teams.slices + slice]);
    } else {
      for (sb_i64 i = self.begin + self.member; i < self.begin + self.count; i += self.members) {
        const Leader next = {sb_key_at(&params.reader, x, start + i * stride), i};
        if (next.key >= own.key) own = next;
      }
    }
    Leader leader = lead_before(room, self, own, &carried);

    if (turn >= 0 && first < self.count) {
      sb_u64 value = sb_load_bits(x, start + sb_max(leader.index, 0) * stride, bytes);
#pragma unroll
      for (sb_i32 j = 0; j < EACH; ++j) {
        if (first + j >= self.count) continue;
        const Leader next = {sb_read_key(&params.reader, bits[j]), self.begin + first + j};
        if (next.key >= leader.key) {
          leader = next;
          value = bits[j];
        }
        const sb_i64 place = first_result + next.index * params.out.stride;
        sb_store_bits(values, place, bytes, value);
        indices[place] = leader.index;
      }
    }
  }
  if (!values && self.member == 0 && self.count > 0)
    slice_leaders[self.row * params.teams.slices + self.slice] = carried;
}
