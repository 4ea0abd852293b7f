// Evaluates one expression per thread. The operands come from memory, so an honest compiler can
// fold nothing.

#include "device/arithmetic_probe.h"

// The last constant is negated, since clang undoes its narrowing of one that is used as it stands.
#define DEFINE_EVALUATE(type, tenth)                                            \
  SB_FUNCTION type evaluate_##type(sb_u64 expression, type a, type b, type c) { \
    const type zero = 0, one = 1, infinity = sb_float(0x7f800000u);             \
    if (expression == SB_ADD) return a + b;                                     \
    if (expression == SB_MULTIPLY) return a * c;                                \
    if (expression == SB_MULTIPLY_ADD) return a * b + c;                        \
    if (expression == SB_FUSED) return sb_fma_##type(a, b, c);                  \
    if (expression == SB_DIVIDE) return a / b;                                  \
    if (expression == SB_ROOT) return sb_sqrt_##type(a);                        \
    if (expression == SB_LESSER) return a < b ? a : b;                          \
    if (expression == SB_IS_NOT_LESS) return !(a < c) ? one : zero;             \
    if (expression == SB_THROUGH_FLOAT) return (float)a;                        \
    if (expression == SB_ADD_SUBTRACT) return (a + c) - a;                      \
    if (expression == SB_NEGATED_DIFFERENCE) return -(a - b);                   \
    if (expression == SB_PLUS_ZERO) return a + zero;                            \
    if (expression == SB_ZERO_MINUS) return zero - a;                           \
    if (expression == SB_TIMES_ZERO) return a * zero;                           \
    if (expression == SB_FUSED_PLUS_ZERO) return sb_fma_##type(a, b, zero);     \
    if (expression == SB_FUSED_TIMES_ZERO) return sb_fma_##type(a, zero, c);    \
    if (expression == SB_WITHOUT_NEGATIVE_ZERO) return a == zero ? zero : a;    \
    if (expression == SB_MINUS_ITSELF) return a - a;                            \
    if (expression == SB_OVER_ITSELF) return a / a;                             \
    if (expression == SB_DIFFERS_FROM_ITSELF) return a != a ? one : zero;       \
    if (expression == SB_IS_INFINITE) return a == infinity ? one : zero;        \
    if (expression == SB_PLUS_AND_MINUS_ONE) return (a + one) - one;            \
    if (expression == SB_OVER_SEVEN) return a / 7;                              \
    return a * -tenth;                                                          \
  }

DEFINE_EVALUATE(float, 0.1f)
#if SB_FLOAT64
DEFINE_EVALUATE(double, 0.1)
#endif

SB_KERNEL arithmetic_probe(SB_PARAMS SbProbeParams params, const SB_GLOBAL SbProbe* probes,
                           SB_GLOBAL sb_u64* answers) {
  const sb_i64 index = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (index >= params.count) return;
  const SbProbe probe = probes[index];
  sb_u64 answer =
      sb_float_bits(evaluate_float(probe.expression, sb_float((sb_u32)probe.a),
                                   sb_float((sb_u32)probe.b), sb_float((sb_u32)probe.c)));
#if SB_FLOAT64
  if (probe.is_double) {
    answer = sb_double_bits(evaluate_double(probe.expression, sb_double(probe.a),
                                            sb_double(probe.b), sb_double(probe.c)));
  }
#endif
  answers[index] = answer;
}
