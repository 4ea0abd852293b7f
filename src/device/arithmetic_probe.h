#pragma once

#include "numeric/dialect.h"

/// The bits of three operands, and which expression of them to evaluate.
typedef struct {
  sb_u64 expression, is_double, a, b, c;
} SbProbe;

enum { SB_ADD, SB_MULTIPLY, SB_MULTIPLY_ADD, SB_FUSED, SB_ADD_SUBTRACT, SB_DIVIDE, SB_ROOT };

typedef struct {
  sb_i64 count;
} SbProbeParams;
