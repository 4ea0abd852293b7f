#pragma once

// The primitive elementwise operations, one row for each. Every other list of them derives from
// this one. A row has the enumerator, the name, the number of inputs, and the members of
// `Primitive` (table.hpp) that differ from their defaults. Those are in brackets because OpenCL C
// has no variadic macros. After a change, `make generate` rewrites the files that spell the names.

// clang-format off

/// A device runs these in one kernel for each type, which is told the operation at run time.
#define SB_ARITHMETIC_TABLE(ROW)                                                                   \
  ROW(SB_ADD,        add,        2, (.kinds = kAnyKind, .symbol = " + ",                           \
      .summary = "x + y. Integers wrap."))                                                         \
  ROW(SB_SUBTRACT,   subtract,   2, (.kinds = kAnyKind - kBool, .symbol = " - ",                   \
      .summary = "x - y. Integers wrap."))                                                         \
  ROW(SB_MULTIPLY,   multiply,   2, (.kinds = kAnyKind, .symbol = " * ",                           \
      .summary = "x * y. Integers wrap, and complex numbers follow a fixed recipe."))              \
  ROW(SB_DIVIDE,     divide,     2, (.kinds = kFloating + kComplex, .symbol = " / ",               \
      .summary = "x / y, for floating and complex types. The latter follow a fixed recipe."))      \
  ROW(SB_MAXIMUM,    maximum,    2, (.kinds = kReal, .rounds = false,                              \
      .summary = "The larger of each pair. -0 is below +0, and any NaN gives NaN."))               \
  ROW(SB_MINIMUM,    minimum,    2, (.kinds = kReal, .rounds = false,                              \
      .summary = "The smaller of each pair. -0 is below +0, and any NaN gives NaN."))              \
  ROW(SB_FMA,        fma,        3, (.kinds = kInteger + kFloating,                                \
      .summary = "x * y + z, rounded once."))                                                      \
  ROW(SB_NEGATIVE,   negative,   1, (.kinds = kAnyKind - kBool, .rounds = false,                   \
      .summary = "-x. Only the sign bit of a floating element changes."))                          \
  ROW(SB_ABS,        abs,        1, (.kinds = kAnyKind, .rounds = false,                           \
      .summary = "|x|. Of a complex number, the exact magnitude rounded once."))                   \
  ROW(SB_SQRT,       sqrt,       1, (.domain = Domain::positive,                                   \
      .summary = "The correctly rounded square root, for real floating types."))

/// The conversion of the operand is all there is to do.
#define SB_CONVERSION_TABLE(ROW)                                                                   \
  ROW(SB_COPY,       astype,     1, (.kinds = kAnyKind, .rounds = false))

/// Comparisons, choices, whole numbers and remainders, which ops/elementwise/piecewise.h defines.
#define SB_PIECEWISE_TABLE(ROW)                                                                    \
  ROW(SB_LESS,       less,       2, (.kinds = kReal, SB_PRIVATE_AND_EXACT))                        \
  ROW(SB_LESS_EQUAL, less_equal, 2, (.kinds = kReal, SB_PRIVATE_AND_EXACT))                        \
  ROW(SB_EQUAL,      equal,      2, (.kinds = kReal, SB_PRIVATE_AND_EXACT))                        \
  ROW(SB_WHERE,      where,      3, (.kinds = kReal, .rounds = false,                              \
      .summary = "y where x is true, and elsewhere z. All three take part in promotion."))         \
  ROW(SB_COPYSIGN,   copysign,   2, (SB_PRIVATE_AND_EXACT))                                        \
  ROW(SB_FLOOR,      floor,      1, (.kinds = kInteger + kFloating, .rounds = false,               \
      .summary = "The largest whole number that is not above x."))                                 \
  ROW(SB_CEIL,       ceil,       1, (.kinds = kInteger + kFloating, .rounds = false,               \
      .summary = "The least whole number that is not below x."))                                   \
  ROW(SB_TRUNC,      trunc,      1, (.kinds = kInteger + kFloating, .rounds = false,               \
      .summary = "x without its fraction."))                                                       \
  ROW(SB_ROUND,      round,      1, (.kinds = kInteger + kFloating, .rounds = false,               \
      .summary = "The nearest whole number, and of two the even one."))                            \
  ROW(SB_FMOD,       fmod,       2, (.kinds = kInteger + kFloating, .rounds = false,               \
      .summary = "What x / y leaves, with the sign of x. It is exact."))                           \
  ROW(SB_REMAINDER,  remainder,  2, (.kinds = kInteger + kFloating,                                \
      .summary = "What x / y leaves, with the sign of y, as in Python."))

/// Correctly rounded functions of one or two real floating arguments. Each has a file in
/// ops/maths/functions. A new row goes last, since the golden cases take their layouts in turn.
#define SB_MATHS_TABLE(ROW)                                                                        \
  ROW(SB_EXP,        exp,        1, (.summary = "e^x"))                                            \
  ROW(SB_EXPM1,      expm1,      1, (.summary = "e^x - 1"))                                        \
  ROW(SB_LOG,        log,        1, (.domain = Domain::positive,                                   \
      .summary = "The natural logarithm"))                                                         \
  ROW(SB_LOG1P,      log1p,      1, (.domain = Domain::positive, .summary = "log(1 + x)"))         \
  ROW(SB_SIN,        sin,        1, (.summary = "The sine of an angle of any size, in radians"))   \
  ROW(SB_COS,        cos,        1, (.summary = "The cosine of an angle of any size, in radians")) \
  ROW(SB_TANH,       tanh,       1, (.summary = "The hyperbolic tangent"))                         \
  ROW(SB_SIGMOID,    sigmoid,    1, (.summary = "1 / (1 + e^-x)"))                                 \
  ROW(SB_ERF,        erf,        1, (.summary = "The error function"))                             \
  ROW(SB_RSQRT,      rsqrt,      1, (.domain = Domain::positive, .summary = "1 / sqrt(x)"))        \
  ROW(SB_HYPOT,      hypot,      2, (.summary = "sqrt(x^2 + y^2)"))                                \
  ROW(SB_TAN,        tan,        1, (.summary = "The tangent of an angle of any size, in radians"))\
  ROW(SB_ASIN,       asin,       1, (.domain = Domain::unit,                                       \
      .summary = "The inverse sine"))                                                              \
  ROW(SB_ACOS,       acos,       1, (.domain = Domain::unit,                                       \
      .summary = "The inverse cosine"))                                                            \
  ROW(SB_ATAN,       atan,       1, (.summary = "The inverse tangent"))                            \
  ROW(SB_SINH,       sinh,       1, (.summary = "The hyperbolic sine"))                            \
  ROW(SB_COSH,       cosh,       1, (.summary = "The hyperbolic cosine"))                          \
  ROW(SB_ASINH,      asinh,      1, (.summary = "The inverse hyperbolic sine"))                    \
  ROW(SB_ACOSH,      acosh,      1, (.domain = Domain::above_one,                                  \
      .summary = "The inverse hyperbolic cosine"))                                                 \
  ROW(SB_ATANH,      atanh,      1, (.domain = Domain::unit,                                       \
      .summary = "The inverse hyperbolic tangent"))                                                \
  ROW(SB_EXP2,       exp2,       1, (.summary = "2^x"))                                            \
  ROW(SB_LOG2,       log2,       1, (.domain = Domain::positive,                                   \
      .summary = "The logarithm to base 2"))                                                       \
  ROW(SB_LOG10,      log10,      1, (.domain = Domain::positive,                                   \
      .summary = "The logarithm to base 10"))                                                      \
  ROW(SB_ATAN2,      atan2,      2, (                                                              \
      .summary = "The angle whose tangent is x / y, from -pi to pi"))                              \
  ROW(SB_POW,        pow,        2, (.domain = Domain::positive, .summary = "x^y"))

/// These also define `SbScaled sb_NAME_large_angle(sb_u64)`, for the angles that their
/// double-double route cannot reduce.
#define SB_PERIODIC_TABLE(ROW) ROW(SB_SIN, sin) ROW(SB_COS, cos) ROW(SB_TAN, tan)

// clang-format on

#define SB_PRIVATE_AND_EXACT .rounds = false, .is_public = false

#define SB_ENUMERATOR(operation, name, inputs, members) operation,

/// A switch on this type that has no `default` must name every operation, or it does not compile.
typedef enum {
  SB_ARITHMETIC_TABLE(SB_ENUMERATOR) SB_CONVERSION_TABLE(SB_ENUMERATOR)
      SB_PIECEWISE_TABLE(SB_ENUMERATOR) SB_MATHS_TABLE(SB_ENUMERATOR)
} SbOperation;

// The labels of a whole group, for such a switch.
#define SB_LABEL(operation, name, inputs, members) case operation:
#define SB_ARITHMETIC_CASES SB_ARITHMETIC_TABLE(SB_LABEL)
#define SB_PIECEWISE_CASES SB_PIECEWISE_TABLE(SB_LABEL)
#define SB_MATHS_CASES SB_MATHS_TABLE(SB_LABEL)
