// `astype` to or from a storage type, in any layout: one element per thread. The types are
// parameters, so that one kernel serves every pair.

#include "numeric/cast.h"
#include "ops/elementwise/map.h"

/// It takes the buffers of the other elementwise kernels, and reads only `x`.
SB_KERNEL cast_storage(SB_PARAMS SbMapParams params, const SB_GLOBAL sb_u8* x,
                       const SB_GLOBAL sb_u8* y, const SB_GLOBAL sb_u8* z, SB_GLOBAL sb_u8* out) {
  const sb_i64 element = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (element >= params.end) return;
  const SbOffsets at = sb_offsets_of(&params, element);
  const sb_i32 to = (sb_i32)params.out.type;
  const SbValue result = sb_cast(sb_load_value(&params.x, x, at.x), (sb_i32)params.x.type, to);
  const sb_i32 bytes = sb_part_type(to).bytes;
  sb_store_bits(out, at.out * sb_parts(to), bytes, result.re);
  if (sb_parts(to) == 2) sb_store_bits(out, at.out * 2 + 1, bytes, result.im);
}
