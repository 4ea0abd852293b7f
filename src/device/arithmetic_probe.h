#pragma once

#include "numeric/dialect.h"

/// The bits of three operands, and which expression of them to evaluate.
typedef struct {
  sb_u64 expression, is_double, a, b, c;
} SbProbe;

enum {
  SB_ADD,
  SB_MULTIPLY,
  SB_MULTIPLY_ADD,
  SB_FUSED,
  SB_DIVIDE,
  SB_ROOT,
  SB_LESSER,
  SB_IS_NOT_LESS,
  SB_THROUGH_FLOAT,
  // A compiler that takes floats for real numbers rewrites the rest.
  SB_ADD_SUBTRACT,
  SB_NEGATED_DIFFERENCE,
  SB_PLUS_ZERO,
  SB_ZERO_MINUS,
  SB_TIMES_ZERO,
  SB_FUSED_PLUS_ZERO,
  SB_FUSED_TIMES_ZERO,
  SB_WITHOUT_NEGATIVE_ZERO,
  SB_MINUS_ITSELF,
  SB_OVER_ITSELF,
  SB_DIFFERS_FROM_ITSELF,
  SB_IS_INFINITE,
  SB_PLUS_AND_MINUS_ONE,
  SB_OVER_SEVEN,
  SB_TIMES_MINUS_A_TENTH
};

typedef struct {
  sb_i64 count;
} SbProbeParams;
