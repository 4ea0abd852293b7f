// Moves one element for each thread, from the place that its index names or to it.

#include "ops/gather/indices.h"

SB_KERNEL move_by_index(SB_PARAMS SbGatherParams params, SB_GLOBAL sb_u8* indexed,
                        const SB_GLOBAL sb_i64* index, SB_GLOBAL sb_u8* dense) {
  const sb_i64 element = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (element >= params.loops.end) return;
  const SbOffsets at = sb_offsets_of(&params.loops, element);
  const sb_i64 place = index[at.y];
  const sb_i64 inside = (sb_u64)place < (sb_u64)params.along.size ? place : params.along.size - 1;
  const sb_i32 bytes = (sb_i32)params.word_bytes;
  SB_GLOBAL sb_u8* partner = indexed + (at.x + inside * params.along.stride) * params.words * bytes;
  SB_GLOBAL sb_u8* own = dense + at.out * params.words * bytes;
  const SB_GLOBAL sb_u8* from = params.puts ? own : partner;
  SB_GLOBAL sb_u8* to = params.puts ? partner : own;
  sb_store_bits(to, 0, bytes, sb_load_bits(from, 0, bytes));
  if (params.words == 2) sb_store_bits(to, 1, bytes, sb_load_bits(from, 1, bytes));
}
