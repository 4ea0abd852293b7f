#pragma once

// Single points of lines.

#include "ops/fft/butterflies.h"
#include "ops/fft/lines.h"

#ifdef SB_DEVICE
#define SB_IN_BUFFER SB_GLOBAL
#if SB_REAL_BYTES == 8
SB_FUNCTION double sb_real_from(sb_i64 bits) { return sb_double((sb_u64)bits); }
#else
SB_FUNCTION float sb_real_from(sb_i64 bits) { return sb_float((sb_u32)bits); }
#endif
#else
#define SB_IN_BUFFER
#endif

/// Any NaN becomes ours.
SB_REAL_FUNCTION sb_real sb_settled(sb_real x) {
#if SB_FLOAT64
  if (sizeof(sb_real) == 8) {
    const sb_u64 bits = sb_double_bits(x);
    return (sb_real)sb_double(bits << 1 > (sb_u64)0x7ff << 53 ? (sb_u64)0x7ff8 << 48 : bits);
  }
#endif
  const sb_u32 bits = sb_float_bits((float)x);
  return sb_float((bits & 0x7fffffff) > 0x7f800000 ? 0x7fc00000 : bits);
}

SB_REAL_FUNCTION SbComplex sb_read_point(const SB_IN_BUFFER sb_real* line, const SbLines* lines,
                                         sb_i64 j) {
  return sb_parts(j < lines->re_length ? line[j * lines->step + lines->re] : (sb_real)0,
                  j < lines->im_length ? line[j * lines->step + lines->im] : (sb_real)0);
}

SB_REAL_FUNCTION void sb_write_point(SB_IN_BUFFER sb_real* line, const SbLines* lines, sb_i64 j,
                                     SbComplex z, sb_real scale) {
  if (j < lines->re_length) line[j * lines->step + lines->re] = sb_settled(z.re * scale);
  if (j < lines->im_length) line[j * lines->step + lines->im] = sb_settled(z.im * scale);
}

/// Point k of the `length` that a step makes of a line.
SB_REAL_FUNCTION SbComplex sb_step(sb_i32 kind, const SB_IN_BUFFER sb_real* line, const SbLines* in,
                                   const SB_IN_BUFFER sb_real* table, sb_i64 length, sb_i64 k) {
  if (kind == SB_MIRROR) {
    const SbComplex z = sb_read_point(line, in, 2 * k < length ? k : length - k);
    return sb_parts(z.re, k == 0 || 2 * k == length ? (sb_real)0 : 2 * k < length ? z.im : -z.im);
  }
  const SbComplex u = sb_parts(table[2 * k], table[2 * k + 1]);
  if (kind == SB_WEIGH) return sb_times(u, sb_read_point(line, in, k));
  if (kind == SB_SPLIT) {
    const sb_i64 j = k == length - 1 ? 0 : k;
    return sb_fold(sb_read_point(line, in, j), sb_read_point(line, in, j == 0 ? 0 : length - 1 - j),
                   u);
  }
  SbComplex a = sb_read_point(line, in, k);
  SbComplex b = sb_read_point(line, in, length - k);
  if (k == 0) a.im = b.im = 0;
  return sb_fold(a, b, u);
}
