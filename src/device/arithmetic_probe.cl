// Evaluates one expression per thread. The operands come from memory, so nothing is folded.

#include "device/arithmetic_probe.h"

#define DEFINE_EVALUATE(type)                                                   \
  SB_FUNCTION type evaluate_##type(sb_u64 expression, type a, type b, type c) { \
    if (expression == SB_ADD) return a + b;                                     \
    if (expression == SB_MULTIPLY) return a * c;                                \
    if (expression == SB_MULTIPLY_ADD) return a * b + c;                        \
    if (expression == SB_FUSED) return sb_fma_##type(a, b, c);                  \
    if (expression == SB_ADD_SUBTRACT) return (a + c) - a;                      \
    if (expression == SB_DIVIDE) return a / b;                                  \
    return sb_sqrt_##type(a);                                                   \
  }

DEFINE_EVALUATE(float)
#if SB_FLOAT64
DEFINE_EVALUATE(double)
#endif

SB_KERNEL arithmetic_probe(SB_PARAMS SbProbeParams params, const SB_GLOBAL SbProbe* probes,
                           SB_GLOBAL sb_u64* answers) {
  if (sb_thread() >= params.count) return;
  const SbProbe probe = probes[sb_thread()];
  sb_u64 answer =
      sb_float_bits(evaluate_float(probe.expression, sb_float((sb_u32)probe.a),
                                   sb_float((sb_u32)probe.b), sb_float((sb_u32)probe.c)));
#if SB_FLOAT64
  if (probe.is_double) {
    answer = sb_double_bits(evaluate_double(probe.expression, sb_double(probe.a),
                                            sb_double(probe.b), sb_double(probe.c)));
  }
#endif
  answers[sb_thread()] = answer;
}
