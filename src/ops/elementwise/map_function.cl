// The primitive SB_OPERATION, which takes SB_INPUTS operands, on any real type and layout: one
// element per thread.

#include "ops/apply.h"
#include "ops/elementwise/map.h"

/// A lone operand has the working type already, and so has its result.
SB_FUNCTION sb_u64 converted(sb_u64 bits, sb_i64 from, sb_i64 to) {
  if (SB_INPUTS == 1 || from == to) return bits;
  return sb_convert_part(bits, sb_part_type((sb_i32)from), sb_part_type((sb_i32)to));
}

SB_FUNCTION sb_u64 read_operand(const SbMapOperand* operand, const SB_GLOBAL sb_u8* array,
                                sb_i64 offset, sb_i64 working) {
  return converted(sb_load_value(operand, array, offset).re, operand->type, working);
}

SB_KERNEL map_function(SB_PARAMS SbMapParams params, const SB_GLOBAL sb_u8* x,
                       const SB_GLOBAL sb_u8* y, const SB_GLOBAL sb_u8* z, SB_GLOBAL sb_u8* out) {
  const sb_i64 element = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (element >= params.end) return;
  const SbOffsets at = sb_offsets_of(&params, element);
  const sb_u64 result =
      sb_apply(SB_OPERATION, sb_part_type((sb_i32)params.working),
               read_operand(&params.x, x, at.x, params.working),
               SB_INPUTS > 1 ? read_operand(&params.y, y, at.y, params.working) : 0,
               SB_INPUTS > 2 ? read_operand(&params.z, z, at.z, params.working) : 0, 0);
  sb_store_bits(out, at.out, sb_part_type((sb_i32)params.out.type).bytes,
                converted(result, params.working, params.out.type));
}
