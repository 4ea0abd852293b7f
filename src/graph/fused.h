#pragma once

// What the generated kernels have in common. The emitter defines SB_ARRAY_COUNT, SB_SCALAR_COUNT,
// and the arrays as a list of parameters and as a list of arguments.

#include "device/packets.h"

/// A group with more loops that do not merge is not fused.
#define SB_FUSED_LOOPS 5

#ifdef SB_DEVICE
#include "ops/apply.h"

#ifndef SB_RANK
#define SB_TYPE_OF(array) ((sb_i32)given->types[array])
#endif

typedef struct {
  sb_i64 types[SB_ARRAY_COUNT];
  /// One is spare, as C has no empty arrays.
  sb_u64 scalars[SB_SCALAR_COUNT + 1];
} SbGiven;

/// An element's place in each array.
typedef struct {
  sb_i64 of[SB_ARRAY_COUNT];
} SbOffsets;

/// The kept loops come first, then the reduced ones.
typedef struct {
  sb_i64 count, kept_rank, rank;
  SbOffsets origins;
  struct {
    sb_i64 size;
    sb_u64 inverse;
    SbOffsets strides;
  } loops[SB_FUSED_LOOPS];
} SbFusedLoops;

/// Moves to step number `index` of the loops [first, end).
SB_FUNCTION SbOffsets sb_advance(const SbFusedLoops* all, sb_i32 first, sb_i32 end, sb_i64 index,
                                 SbOffsets at) {
  SB_EACH_LOOP
  for (sb_i32 loop = end - 1; loop >= first; --loop) {
    const sb_i64 outer =
        loop > first ? sb_quotient(index, all->loops[loop].size, all->loops[loop].inverse) : 0;
    const sb_i64 step = index - outer * all->loops[loop].size;
    SB_UNROLLED
    for (sb_i32 i = 0; i < SB_ARRAY_COUNT; ++i) at.of[i] += step * all->loops[loop].strides.of[i];
    index = outer;
  }
  return at;
}

// These serve a float32 that is stored in a floating type of 2 or 4 bytes, which a kernel may learn
// only at run time.

SB_FUNCTION sb_i32 sb_float_bytes(sb_i32 stored) { return sb_part_type(stored).bytes == 4 ? 4 : 2; }

SB_FUNCTION sb_u64 sb_from_stored_float(sb_u64 bits, sb_i32 stored) {
  const SbType type = sb_part_type(stored);
  const SbType single = {SB_FLOATING, 4, {8, 23}};
  return type.bytes == 4 ? bits : sb_from_float(sb_to_float((sb_u32)bits, type), single);
}

SB_FUNCTION sb_u64 sb_to_stored_float(sb_u64 bits, sb_i32 stored) {
  const SbType type = sb_part_type(stored);
  return type.bytes == 4 ? bits : sb_from_float(sb_float((sb_u32)bits), type);
}
#endif
