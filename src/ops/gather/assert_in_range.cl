// For CUDA alone. It fails as PyTorch's kernels do, so that the host need not wait to know.

#include "ops/gather/indices.h"

SB_KERNEL assert_in_range(SB_PARAMS SbRangeParams params, const SB_GLOBAL sb_u8* indices) {
  const sb_i64 element = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (element >= params.rows.count) return;
  const sb_u64 bits =
      sb_load_bits(indices, sb_row_offset(&params.rows, element), (sb_i32)params.bytes);
  assert(bits < (sb_u64)params.limit && "samebits: an index or a target is out of range");
}
