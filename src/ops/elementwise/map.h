#pragma once

// How the elementwise kernels see their operands.

#include "device/packets.h"
#include "numeric/convert.h"

/// The host runs any loops beyond these.
#define SB_MAP_LOOPS 12

typedef struct {
  sb_i64 type, origin;
  /// The operand's one element, if its buffer is null.
  SbValue single;
  sb_i64 strides[SB_MAP_LOOPS];
} SbMapOperand;

typedef struct {
  /// The operation, and the code of the type that it works in.
  sb_i64 operation, working;
  /// The number of elements, and of loops.
  sb_i64 end, rank;
  sb_i64 sizes[SB_MAP_LOOPS];
  sb_u64 inverses[SB_MAP_LOOPS];
  SbMapOperand x, y, z, out;
} SbMapParams;

#ifdef SB_DEVICE
typedef struct {
  sb_i64 x, y, z, out;
} SbOffsets;

SB_FUNCTION SbOffsets sb_offsets_of(const SbMapParams* params, sb_i64 index) {
  SbOffsets at = {params->x.origin, params->y.origin, params->z.origin, params->out.origin};
  SB_EACH_LOOP
  for (sb_i32 loop = SB_RANK_OR(params->rank) - 1; loop >= 0; --loop) {
    const sb_i64 outer =
        loop > 0 ? sb_quotient(index, params->sizes[loop], params->inverses[loop]) : 0;
    const sb_i64 step = index - outer * params->sizes[loop];
    at.x += step * params->x.strides[loop];
    at.y += step * params->y.strides[loop];
    at.z += step * params->z.strides[loop];
    at.out += step * params->out.strides[loop];
    index = outer;
  }
  return at;
}

/// In the operand's own type.
SB_FUNCTION SbValue sb_load_value(const SbMapOperand* operand, const SB_GLOBAL sb_u8* array,
                                  sb_i64 offset) {
  if (!array) return operand->single;
  const sb_i32 parts = sb_parts((sb_i32)operand->type);
  const sb_i32 bytes = sb_part_type((sb_i32)operand->type).bytes;
  const SbValue value = {sb_load_bits(array, offset * parts, bytes),
                         parts == 2 ? sb_load_bits(array, offset * 2 + 1, bytes) : 0};
  return value;
}
#endif
