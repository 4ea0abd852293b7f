// Moves each entry of a slice to its place, given the counts and their running sums. A tile is
// first ordered in local memory, four bits at a time, so that entries of one digit leave side by
// side.

#include "device/teams.h"
#include "ops/sort/radix_pass.h"

/// Sixteen counters of 16 bits.
enum { WORDS = 4 };

SB_FUNCTION sb_i32 counter_of(const sb_u64* words, sb_i32 value) {
  const sb_u64 low = (value & 4) != 0 ? words[1] : words[0];
  const sb_u64 high = (value & 4) != 0 ? words[3] : words[2];
  return (sb_i32)(((value & 8) != 0 ? high : low) >> 16 * (value & 3)) & 0xffff;
}

/// Orders the first `count` entries of the tile by four bits of their digits. The tile is the room
/// for shuffles while its entries are in registers.
SB_FUNCTION void split(SB_LOCAL sb_u64* room, sb_i32 count, const SbRadixParams* params,
                       sb_i32 shift) {
  SB_LOCAL sb_entry* tile = (SB_LOCAL sb_entry*)room;
  const SbTeamMember self = {0, 0, 0, 0, sb_thread(), SB_GROUP_SIZE, 1};
  const sb_i32 first = sb_thread() * SB_KEYS_PER_THREAD;
  sb_entry entries[SB_KEYS_PER_THREAD];
  // Four bits for each entry: its value, and how many of this thread's had that value before it.
  sb_u32 values = 0;
  sb_u32 ranks = 0;
  sb_u64 seen = 0;
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i) {
    entries[i] = tile[sb_slot(first + i)];
    // Empty places stay behind the rest.
    const sb_u32 value = first + i < count ? sb_digit_of(entries[i], params) >> shift & 15 : 15;
    values |= value << 4 * i;
    ranks |= (sb_u32)(seen >> 4 * value & 15) << 4 * i;
    seen += (sb_u64)1 << 4 * value;
  }
  sb_barrier();

  sb_u64 own[WORDS];
  sb_u64 running[WORDS];
  SB_UNROLLED
  for (sb_i32 i = 0; i < WORDS; ++i) {
    const sb_u64 four = seen >> 16 * i;
    own[i] = (four & 0xf) | (four & 0xf0) << 12 | (four & 0xf00) << 24 | (four & 0xf000) << 36;
    running[i] = own[i];
  }
  SB_ROLLED
  for (sb_i32 gap = 1; gap < SB_GROUP_SIZE; gap *= 2) {
    sb_u64 earlier[WORDS] = {running[0], running[1], running[2], running[3]};
    const int merges = sb_fetch_earlier(self, gap, earlier, WORDS, room);
    SB_UNROLLED
    for (sb_i32 i = 0; i < WORDS; ++i) running[i] += merges ? earlier[i] : 0;
  }
  sb_u64 totals[WORDS] = {running[0], running[1], running[2], running[3]};
  sb_fetch_from(self, SB_GROUP_SIZE - 1, totals, WORDS, room);

  // The product sums each counter with those below it in its word.
  const sb_u64 ones = 0x0001000100010001;
  sb_u64 starts[WORDS];
  sb_u64 below = 0;
  SB_UNROLLED
  for (sb_i32 i = 0; i < WORDS; ++i) {
    const sb_u64 ends = (totals[i] + below) * ones;
    starts[i] = ends - totals[i] + running[i] - own[i];
    below = ends >> 48;
  }
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_KEYS_PER_THREAD; ++i)
    tile[sb_slot(counter_of(starts, values >> 4 * i & 15) + (ranks >> 4 * i & 15))] = entries[i];
  sb_barrier();
}

SB_KERNEL radix_scatter(SB_PARAMS SbRadixParams params, const SB_GLOBAL sb_entry* from,
                        const SB_GLOBAL sb_u32* counts, const SB_GLOBAL sb_i64* ends,
                        SB_GLOBAL sb_entry* to) {
  SB_SHARED sb_u64 room[SB_TILE_SLOTS * sizeof(sb_entry) / 8];
  // For each digit, where its next entry goes. While a tile leaves, it is less that entry's
  // position.
  SB_SHARED sb_i64 places[SB_RADIX];
  SB_LOCAL sb_entry* tile = (SB_LOCAL sb_entry*)room;
  const SbSlice slice = sb_take_slice(&params);
  places[sb_thread()] = slice.row_start + ends[slice.counter] - counts[slice.counter];

  sb_i64 begin = slice.begin;
  do {
    const sb_i32 count = (sb_i32)sb_min(slice.end - begin, SB_TILE);
    SB_UNROLLED
    for (sb_i32 j = 0; j < SB_KEYS_PER_THREAD; ++j) {
      const sb_i32 i = j * SB_GROUP_SIZE + sb_thread();
      tile[sb_slot(i)] = from[begin + (i < count ? i : 0)];
    }
    sb_barrier();
    SB_ROLLED
    for (sb_i32 shift = 0; shift < 8; shift += 4) split(room, count, &params, shift);

    for (sb_i32 i = sb_thread(); i < count; i += SB_GROUP_SIZE) {
      const sb_i32 digit = sb_digit_of(tile[sb_slot(i)], &params);
      if (i > 0 && digit != sb_digit_of(tile[sb_slot(i - 1)], &params)) places[digit] -= i;
    }
    sb_barrier();
    for (sb_i32 i = sb_thread(); i < count; i += SB_GROUP_SIZE)
      to[places[sb_digit_of(tile[sb_slot(i)], &params)] + i] = tile[sb_slot(i)];
    sb_barrier();
    for (sb_i32 i = sb_thread(); i < count; i += SB_GROUP_SIZE) {
      const sb_i32 digit = sb_digit_of(tile[sb_slot(i)], &params);
      if (i + 1 == count || digit != sb_digit_of(tile[sb_slot(i + 1)], &params))
        places[digit] += i + 1;
    }
    sb_barrier();
    begin += SB_TILE;
  } while (begin < slice.end);
}
