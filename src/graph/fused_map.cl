// A group of maps, on arrays of any layout.

#include "generated"
// It calls what was generated.
#include "graph/fused_packet.h"

typedef struct {
  SbGiven given;
  SbFusedLoops loops;
} SbFusedMapParams;

#define MAP(first, count, is_first_pass)                                       \
  map_packet(&params.given, sb_advance(loops, 0, rank, first, loops->origins), \
             &loops->loops[rank - 1].strides, count, is_first_pass, SB_ARRAYS)

// The packets of more arrays would themselves not fit few registers.
#if defined(SB_RANK) && SB_ARRAY_COUNT <= 4
#define KERNEL SB_LEAN_KERNEL
#else
#define KERNEL SB_KERNEL
#endif

KERNEL fused_map(SB_PARAMS SbFusedMapParams params, SB_ARRAY_PARAMETERS) {
  const SbFusedLoops* loops = &params.loops;
  const sb_i64 first = (sb_group() * SB_GROUP_SIZE + sb_thread()) * SB_PACKET;
  if (first >= loops->count) return;
  const sb_i32 rank = SB_RANK_OR(loops->kept_rank);
  SB_MAP_PACKET(MAP, first, loops->count)
}
