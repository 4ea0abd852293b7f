#pragma once

enum {
  SB_ADD,
  SB_SUBTRACT,
  SB_MULTIPLY,
  SB_DIVIDE,
  SB_MAXIMUM,
  SB_MINIMUM,
  SB_FMA,
  SB_NEGATIVE,
  SB_ABS,
  SB_SQRT,
  /// astype: the conversion of the operand is all there is to do.
  SB_COPY,
  /// The first of the maths functions.
  SB_EXP,
  SB_EXPM1,
  SB_LOG,
  SB_LOG1P,
  SB_SIN,
  SB_COS,
  SB_TANH,
  SB_SIGMOID,
  SB_ERF,
  SB_RSQRT
};
