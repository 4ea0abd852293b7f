// A thread for each point that a step makes.

#include "ops/fft/points.h"

SB_KERNEL fft_step(SB_PARAMS SbStepParams params, const SB_GLOBAL sb_real* in,
                   const SB_GLOBAL sb_real* table, SB_GLOBAL sb_real* out) {
  const sb_i64 item = sb_group() * SB_GROUP_SIZE + sb_thread();
  const sb_i64 line = item / params.length;
  if (line >= params.count) return;
  const sb_i64 k = item - line * params.length;
  const SbComplex z = sb_step((sb_i32)params.kind, in + sb_line_start(&params.in, line), &params.in,
                              table, params.length, k);
  sb_write_point(out + sb_line_start(&params.out, line), &params.out, k, z,
                 sb_real_from(params.scale_bits));
}
