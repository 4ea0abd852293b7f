// One group of maps on up to SB_SETS sets of arrays without gaps, such as an optimiser's
// parameters. Each array is an argument of its own, because OpenCL 1.2 has no tables of pointers.

#include "generated"
// It calls what was generated.
#include "graph/fused_packet.h"

typedef struct {
  SbGiven given;
  /// The sets lie end to end, each starting where a work-group does. Spare ones repeat the last
  /// end.
  sb_i64 ends[SB_SETS];
} SbFusedBatchParams;

#define PER_GROUP (SB_GROUP_SIZE * SB_PACKET)
#define DECLARE_LOADED(number, bytes) const SB_GLOBAL sb_u8* array##number = 0;
#define DECLARE_STORED(number, bytes) SB_GLOBAL sb_u8* array##number = 0;

SB_FUNCTION SbOffsets in_every_array(sb_i64 offset) {
  SbOffsets at;
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_ARRAY_COUNT; ++i) at.of[i] = offset;
  return at;
}

#define MAP(first, count, is_first_pass) \
  map_packet(&params.given, in_every_array(first), &strides, count, is_first_pass, SB_ARRAYS)

SB_KERNEL fused_batch(SB_PARAMS SbFusedBatchParams params, SB_SET_PARAMETERS) {
  const sb_i64 group_start = sb_group() * PER_GROUP;
  sb_i32 set = 0;
  SB_ROLLED
  for (sb_i32 last = SB_SETS - 1; set < last;) {
    const sb_i32 middle = (set + last) >> 1;
    if (params.ends[middle] <= group_start) {
      set = middle + 1;
    } else {
      last = middle;
    }
  }
  const sb_i64 first = group_start + sb_thread() * SB_PACKET;
  if (first >= params.ends[set]) return;
  const sb_i64 start = set == 0 ? 0 : (params.ends[set - 1] + PER_GROUP - 1) & -PER_GROUP;
  const SbOffsets strides = in_every_array(1);
  SB_EACH_LOAD(DECLARE_LOADED)
  SB_EACH_STORE(DECLARE_STORED)
  switch (set) { SB_SET_CASES }
  SB_MAP_PACKET(MAP, first - start, params.ends[set] - start)
}
