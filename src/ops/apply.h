#pragma once

// Any primitive on the bits of real elements, for device kernels. With a constant operation and
// type, all that is left of it is that operation's own code.

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/piecewise.h"
#include "ops/maths/evaluate.h"

// The slow routes are long, so a kernel has one copy of them for each function that it uses.
#define SB_DEFINE_SLOW_ROUTES(function, name, inputs, members)                 \
  SB_OUTLINED sb_u64 sb_##name##_slowly(SbFormat format, sb_u64 x, sb_u64 y) { \
    return sb_evaluate(function, format, x, y);                                \
  }
SB_MATHS_TABLE(SB_DEFINE_SLOW_ROUTES)

#define SB_APPLY_MATHS(function, name, inputs, members)          \
  case function:                                                 \
    return sb_rounds_quickly(function, type, x, y, &bits) ? bits \
                                                          : sb_##name##_slowly(type.format, x, y);

/// As sb_convert for real types, but by the processor's own arithmetic between floating ones.
SB_FUNCTION sb_u64 sb_cast_bits(sb_u64 bits, sb_i32 from, sb_i32 to) {
  const SbType source = sb_part_type(from);
  const SbType target = sb_part_type(to);
  if (from == to) return bits;
  if (source.kind == SB_FLOATING && target.kind == SB_FLOATING) {
    if (source.bytes < 8 && target.bytes < 8)
      return sb_from_float(sb_to_float((sb_u32)bits, source), target);
#if SB_FLOAT64
    return sb_from_double(sb_to_double(bits, source), target);
#endif
  }
  return sb_convert_part(bits, source, target);
}

/// Whether a maths function's first route for the type is sure of the result. It calls nothing.
SB_FUNCTION int sb_first_try(sb_i32 function, SbType type, sb_u64 x, sb_u64 y, sb_u64* bits) {
#if SB_FLOAT64
  if (type.bytes == 8) {
    const SbEdge edge = sb_edge(function, x, y);
    if (!edge.holds)
      return sb_dd_to_double(sb_double_double(function, sb_double(x), sb_double(y)), bits);
    *bits = sb_from_double(sb_double(edge.result), type);
    return 1;
  }
#endif
  return sb_rounds_quickly(function, type, x, y, bits);
}

/// The operands are zero-extended, and those that the operation lacks are 0. A kernel that is built
/// for a layout may give `sure`. That is then cleared instead of taking a slow route.
SB_FUNCTION sb_u64 sb_apply(sb_i32 operation, SbType type, sb_u64 x, sb_u64 y, sb_u64 z,
                            int* sure) {
  sb_u64 bits = 0;
#ifdef SB_RANK
  switch (operation) {
    SB_MATHS_CASES
    if (!sure) break;
    *sure &= sb_first_try(operation, type, x, y, &bits);
    return bits;
  }
#endif
  switch ((SbOperation)operation) {
    SB_ARITHMETIC_CASES
    return sb_real_operation(operation, type, x, y, z);
    SB_PIECEWISE_CASES
    return sb_piecewise(operation, type, x, y, z);
    SB_MATHS_TABLE(SB_APPLY_MATHS)
    case SB_COPY:
      break;
  }
  return x;
}
