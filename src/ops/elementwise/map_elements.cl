// Arithmetic in the type SB_TYPE, on operands of any type and layout: one element per thread.

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/map.h"

SB_FUNCTION SbValue read_operand(const SbMapOperand* operand, const SB_GLOBAL sb_u8* array,
                                 sb_i64 offset) {
  return sb_convert(sb_load_value(operand, array, offset), (sb_i32)operand->type, SB_TYPE);
}

SB_KERNEL map_elements(SB_PARAMS SbMapParams params, const SB_GLOBAL sb_u8* x,
                       const SB_GLOBAL sb_u8* y, const SB_GLOBAL sb_u8* z, SB_GLOBAL sb_u8* out) {
  const sb_i64 element = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (element >= params.end) return;
  const SbOffsets at = sb_offsets_of(&params, element);
  SbValue result =
      sb_arithmetic((sb_i32)params.operation, SB_TYPE, read_operand(&params.x, x, at.x),
                    read_operand(&params.y, y, at.y), read_operand(&params.z, z, at.z));

  const SbType type = sb_part_type((sb_i32)params.out.type);
  // A 16-bit array with a number is worked in float32.
  if (sb_part_type(SB_TYPE).bytes == 4 && type.bytes == 2)
    result.re = sb_from_float(sb_float((sb_u32)result.re), type);
  const sb_i32 parts = sb_parts((sb_i32)params.out.type);
  sb_store_bits(out, at.out * parts, type.bytes, result.re);
  if (parts == 2) sb_store_bits(out, at.out * 2 + 1, type.bytes, result.im);
}
