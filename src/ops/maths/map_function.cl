// The maths function SB_OPERATION, on any floating type and layout: one element per thread.

#include "ops/elementwise/map.h"
#include "ops/maths/evaluate.h"
#include "ops/maths/quick.h"

SB_FUNCTION sb_u64 rounded_value(sb_u64 bits, SbType type) {
#if SB_FLOAT64
  if (type.bytes < 8) {
    const float x = sb_to_float((sb_u32)bits, type);
    const double y = sb_quick(SB_OPERATION, x);
    const sb_u64 result = sb_from_double(y * (1 + SB_QUICK_ERROR), type);
    if (sb_quick_takes(SB_OPERATION, x) && result == sb_from_double(y * (1 - SB_QUICK_ERROR), type))
      return result;
  }
#endif
  return sb_evaluate(SB_OPERATION, bits, type.format);
}

SB_KERNEL map_function(SB_PARAMS SbMapParams params, const SB_GLOBAL sb_u8* x,
                       const SB_GLOBAL sb_u8* y, const SB_GLOBAL sb_u8* z, SB_GLOBAL sb_u8* out) {
  const sb_i64 element = params.first + sb_group() * SB_GROUP_SIZE + sb_thread();
  if (element >= params.end) return;
  const SbOffsets at = sb_offsets_of(&params, element);
  const SbType type = sb_part_type((sb_i32)params.out.type);
  sb_store_bits(out, at.out, type.bytes, rounded_value(sb_load_value(&params.x, x, at.x).re, type));
}
