#pragma once

// One correctly rounded result, by Ziv's strategy. Each route gives an interval around the value;
// if both of its ends round alike, so does the value. Otherwise a more precise route tries.
// A function of one argument ignores `y`.

#include "ops/maths/functions.h"
#include "ops/table.h"

#define SB_ARGUMENTS_1 x
#define SB_ARGUMENTS_2 x, y
#define SB_EDGE_CASE(function, name, inputs, members) \
  case function:                                      \
    return sb_##name##_edge(SB_ARGUMENTS_##inputs);
#define SB_QUICK_CASE(function, name, inputs, members) \
  case function:                                       \
    return sb_##name##_quick(SB_ARGUMENTS_##inputs);
#define SB_DOUBLE_DOUBLE_CASE(function, name, inputs, members) \
  case function:                                               \
    return sb_##name##_double_double(SB_ARGUMENTS_##inputs);
#define SB_LARGE_ANGLE_CASE(function, name) \
  case function:                            \
    return sb_##name##_large_angle(x);
#define SB_MULTIWORD_CASE(function, name, inputs, members) \
  case function:                                           \
    return sb_##name##_multiword(SB_ARGUMENTS_##inputs);

// What is no maths function gives NaN on each route, or 0 where there is no NaN.

SB_FUNCTION SbEdge sb_edge(sb_i32 function, sb_u64 x, sb_u64 y) {
  const SbEdge undefined = {1, SB_NAN64};
  switch (function) {
    SB_MATHS_TABLE(SB_EDGE_CASE)
    default:
      return undefined;
  }
}

SB_FUNCTION SbWide sb_multiword(sb_i32 function, sb_u64 x, sb_u64 y) {
  switch (function) {
    SB_MATHS_TABLE(SB_MULTIWORD_CASE)
    default:
      return sb_wide_integer(0);
  }
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_quick(sb_i32 function, float x, float y) {
  switch (function) {
    SB_MATHS_TABLE(SB_QUICK_CASE)
    default:
      return sb_quick_always(sb_double(SB_NAN64));
  }
}

SB_FUNCTION SbScaled sb_double_double(sb_i32 function, double x, double y) {
  switch (function) {
    SB_MATHS_TABLE(SB_DOUBLE_DOUBLE_CASE)
    default:
      return sb_times_power(sb_dd(sb_double(SB_NAN64), 0), 0);
  }
}

/// The same for angles of any size too, which no vector loop can take.
SB_FUNCTION SbScaled sb_double_double_anywhere(sb_i32 function, sb_u64 x, sb_u64 y) {
  const SbScaled result = sb_double_double(function, sb_double(x), sb_double(y));
  if (sb_is_finite(result.value.hi)) return result;
  switch (function) {
    SB_PERIODIC_TABLE(SB_LARGE_ANGLE_CASE)
    default:
      return result;
  }
}
#endif

/// Whether the quick route is sure of the result, which it then leaves in `bits`.
SB_FUNCTION int sb_rounds_quickly(sb_i32 function, SbType type, sb_u64 x, sb_u64 y, sb_u64* bits) {
#if SB_FLOAT64
  if (type.bytes < 8) {
    const SbQuick quick =
        sb_quick(function, sb_to_float((sb_u32)x, type), sb_to_float((sb_u32)y, type));
    *bits = sb_from_double(quick.value * (1 + SB_QUICK_ERROR), type);
    return quick.usable & (*bits == sb_from_double(quick.value * (1 - SB_QUICK_ERROR), type));
  }
#endif
  return 0;
}

/// By the routes that are not quick.
SB_FUNCTION sb_u64 sb_evaluate(sb_i32 function, SbFormat format, sb_u64 x, sb_u64 y) {
  x = sb_reformat(x, format, sb_float64_format());
  y = sb_reformat(y, format, sb_float64_format());
  const SbEdge edge = sb_edge(function, x, y);
  if (edge.holds) return sb_reformat(edge.result, sb_float64_format(), format);
#if SB_FLOAT64
  sb_u64 result = 0;
  if (sb_dd_to_format(sb_double_double_anywhere(function, x, y), format, &result)) return result;
#endif
  return sb_wide_rounded(sb_multiword(function, x, y), format);
}
