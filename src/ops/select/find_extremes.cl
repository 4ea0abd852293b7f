// Scores each element by its key. With SB_MATCH, scores it 1 if its key is the one at `positions`
// of its row in `sorted`, which finds where a mode occurs.

#include "ops/select/best.h"

/// One thread's best so far. It sees its elements in rising order.
typedef struct {
  sb_wide_key score;
  sb_i32 first, last;
  sb_wide_key wanted;
} Running;

SB_FUNCTION void see(Running* running, const SbCodec* codec, sb_key bits, sb_i32 i) {
  const sb_wide_key key = sb_key_of(bits, codec);
  const sb_wide_key score = SB_MATCH ? (sb_wide_key)(key == running->wanted) : key;
  if (score > running->score || running->last < 0) running->first = i;
  if (score >= running->score) {
    running->score = score;
    running->last = i;
  }
}

/// Reads 16 bytes at a time wherever the address allows.
SB_FUNCTION void see_packed(Running* running, const SbCodec* codec, const SB_GLOBAL sb_key* x,
                            SbTeamMember self) {
  const sb_i32 width = 16 / SB_KEY_BYTES;
  const sb_i32 head = (sb_i32)sb_min((sb_i64)((0 - (size_t)x) & 15) / SB_KEY_BYTES, self.count);
  const sb_i32 tail = head + (self.count - head) / width * width;
  for (sb_i32 i = self.member; i < head; i += self.members) see(running, codec, x[i], i);
#pragma unroll 2
  for (sb_i32 i = head + self.member * width; i < tail; i += self.members * width) {
    union {
      sb_bytes16 bytes;
      sb_key elements[16 / SB_KEY_BYTES];
    } loaded;
    loaded.bytes = sb_load16(x + i);
#pragma unroll
    for (sb_i32 j = 0; j < width; ++j) see(running, codec, loaded.elements[j], i + j);
  }
  for (sb_i32 i = tail + self.member; i < self.count; i += self.members)
    see(running, codec, x[i], i);
}

SB_KERNEL find_extremes(SB_PARAMS SbBestParams params, const SB_GLOBAL sb_key* x,
                        const SB_GLOBAL sb_wide_key* sorted, const SB_GLOBAL sb_i64* positions,
                        SB_BEST_OUTPUTS) {
  SB_SHARED sb_u64 room[SB_BEST_ROOM];
  const SbTeamMember self = sb_join_team(&params.teams, params.rows.count, params.rows.length);
  Running running = {-SB_LARGEST_KEY - 1, 0, -1, 0};
  if (self.count > 0) {
    if (SB_MATCH) running.wanted = sorted[self.row * params.rows.length + positions[self.row]];
    const SB_GLOBAL sb_key* row = x + sb_row_offset(&params.rows, self.row);
    const sb_i64 stride = sb_row_stride(&params.rows);
    if (params.rows.reduced_rank > 1) {
      for (sb_i32 i = self.member; i < self.count; i += self.members) {
        see(&running, &params.codec, row[sb_element_offset(&params.rows, self.begin + i)], i);
      }
    } else if (stride == 1) {
      see_packed(&running, &params.codec, row + self.begin, self);
    } else {
#pragma unroll 8
      for (sb_i32 i = self.member; i < self.count; i += self.members) {
        see(&running, &params.codec, row[(self.begin + i) * stride], i);
      }
    }
  }
  SbBest best = sb_no_best();
  if (running.last >= 0) {
    best.score = running.score;
    best.first = self.begin + running.first;
    best.last = self.begin + running.last;
  }
  sb_finish(&params, self, best, room, x, scores, firsts, lasts, values);
}
