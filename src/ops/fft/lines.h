#pragma once

// How every back end sees a batch of lines, and what it is asked to do with them.

#include "numeric/dialect.h"

/// Offsets and strides count real numbers from the start of the buffer. Point j of a line has its
/// parts at `re` and `im`, plus the line's start, plus j steps. Past its own length, a part reads
/// as +0 and is not written. So one description serves padding, real data, neighbours paired as
/// complex numbers, and the exchange of parts that makes a transform an inverse.
typedef struct {
  sb_i64 first, inner_count, inner_stride, outer_stride;
  sb_i64 step, re, im, re_length, im_length;
} SbLines;

SB_FUNCTION sb_i64 sb_line_start(const SbLines* lines, sb_i64 line) {
  line += lines->first;
  if (line < lines->inner_count) return line * lines->inner_stride;
  const sb_i64 outer = line / lines->inner_count;
  return outer * lines->outer_stride + (line - outer * lines->inner_count) * lines->inner_stride;
}

/// The steps before and after a transform, which `sb_step` defines.
enum { SB_WEIGH, SB_SPLIT, SB_JOIN, SB_MIRROR };

typedef struct {
  SbLines in, out;
  sb_i64 kind, count, length, scale_bits;
} SbStepParams;

/// A device's local memory holds two tiles.
#define SB_FFT_TILE_BYTES 16384

/// See `Sweep`. The offsets are into the pass's table.
typedef struct {
  sb_i64 radix, twiddles, roots;
} SbSweep;

/// A pass makes transforms of length `span * points` from ones of length `span`.
typedef struct {
  SbLines in, out;
  sb_i64 count, length, scale_bits;
  sb_i64 span, points, column_bits, sweep_count;
  /// Whether neighbouring threads take neighbouring points rather than neighbouring columns.
  sb_i64 read_along, write_along;
  /// Whether neighbouring columns belong to neighbouring lines.
  sb_i64 across_lines;
  SbSweep sweeps[8];
} SbPassParams;
