#pragma once

// The arithmetic of the graph. A kernel is built for one `sb_real`. In C++ it is a template
// parameter, which may also be a vector whose three fused operations were declared before.

#include "numeric/dialect.h"

#ifdef SB_DEVICE
#define SB_REAL_FUNCTION SB_FUNCTION
#if SB_REAL_BYTES == 8
typedef double sb_real;
#define sb_fma sb_fma_double
#else
typedef float sb_real;
#define sb_fma sb_fma_float
#endif
typedef struct __attribute__((aligned(2 * SB_REAL_BYTES))) {
  sb_real re, im;
} SbComplex;
#else
// Static, since each instruction set builds its own.
#define SB_REAL_FUNCTION   \
  template <class sb_real> \
  [[gnu::always_inline]] static inline
#define SbComplex SbComplexOf<sb_real>
template <class Real>
struct SbComplexOf {
  Real re, im;
};
SB_REAL_FUNCTION sb_real sb_fma(sb_real a, sb_real b, sb_real c) { return std::fma(a, b, c); }
#endif

/// c - a b, rounded once.
SB_REAL_FUNCTION sb_real sb_fnma(sb_real a, sb_real b, sb_real c) { return sb_fma(-a, b, c); }

/// 2 a - b, rounded once.
SB_REAL_FUNCTION sb_real sb_reflect(sb_real a, sb_real b) { return sb_fma((sb_real)2, a, -b); }

SB_REAL_FUNCTION SbComplex sb_parts(sb_real re, sb_real im) {
  const SbComplex z = {re, im};
  return z;
}

SB_REAL_FUNCTION SbComplex sb_plus(SbComplex a, SbComplex b) {
  return sb_parts(a.re + b.re, a.im + b.im);
}

SB_REAL_FUNCTION SbComplex sb_minus(SbComplex a, SbComplex b) {
  return sb_parts(a.re - b.re, a.im - b.im);
}

SB_REAL_FUNCTION SbComplex sb_plus_i(SbComplex a, SbComplex b) {
  return sb_parts(a.re - b.im, a.im + b.re);
}

SB_REAL_FUNCTION SbComplex sb_minus_i(SbComplex a, SbComplex b) {
  return sb_parts(a.re + b.im, a.im - b.re);
}

SB_REAL_FUNCTION SbComplex sb_times(SbComplex w, SbComplex b) {
  return sb_parts(sb_fnma(w.im, b.im, w.re * b.re), sb_fma(w.im, b.re, w.re * b.im));
}

/// a + w b.
SB_REAL_FUNCTION SbComplex sb_plus_times(SbComplex a, SbComplex w, SbComplex b) {
  return sb_parts(sb_fnma(w.im, b.im, sb_fma(w.re, b.re, a.re)),
                  sb_fma(w.im, b.re, sb_fma(w.re, b.im, a.im)));
}

/// The same with -i w, which is exactly the root a quarter turn on, and so needs no table.
SB_REAL_FUNCTION SbComplex sb_plus_turned(SbComplex a, SbComplex w, SbComplex b) {
  return sb_parts(sb_fma(w.re, b.im, sb_fma(w.im, b.re, a.re)),
                  sb_fnma(w.re, b.re, sb_fma(w.im, b.im, a.im)));
}

/// a + c b for a real c.
SB_REAL_FUNCTION SbComplex sb_plus_scaled(SbComplex a, sb_real c, SbComplex b) {
  return sb_parts(sb_fma(c, b.re, a.re), sb_fma(c, b.im, a.im));
}

/// Given p = a + t, gives a - t.
SB_REAL_FUNCTION SbComplex sb_other_half(SbComplex a, SbComplex p) {
  return sb_parts(sb_reflect(a.re, p.re), sb_reflect(a.im, p.im));
}

/// One to three stages of radix 2, in place on `size` points in bit-reversed order. `opening` says
/// that they are the graph's first, and `w` holds the size / 2 roots that `twiddle_of` lists.
SB_REAL_FUNCTION void sb_doublings(SbComplex* x, const SbComplex* w, sb_i32 size, int opening) {
  SB_UNROLLED
  for (sb_i32 stage = 0; stage < 3; ++stage) {
    const sb_i32 span = 1 << stage;
    SB_UNROLLED
    for (sb_i32 i = 0; i < size; ++i) {
      if (span >= size || (i & span) != 0) continue;
      const sb_i32 k = i & (span - 1);
      const int turned = 2 * k >= span;
      const SbComplex a = x[i];
      const SbComplex b = x[i + span];
      if (opening && stage < 2) {
        x[i] = turned ? sb_minus_i(a, b) : sb_plus(a, b);
        x[i + span] = turned ? sb_plus_i(a, b) : sb_minus(a, b);
      } else {
        x[i] = turned ? sb_plus_turned(a, w[k], b) : sb_plus_times(a, w[span / 2 + k], b);
        x[i + span] = sb_other_half(a, x[i]);
      }
    }
  }
}

/// (a + conj b) + u (a - conj b), which leads between a real transform and one of half its length.
SB_REAL_FUNCTION SbComplex sb_fold(SbComplex a, SbComplex b, SbComplex u) {
  return sb_plus_times(sb_parts(a.re + b.re, a.im - b.im), u, sb_parts(a.re - b.re, a.im + b.im));
}
