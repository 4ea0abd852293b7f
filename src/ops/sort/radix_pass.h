#pragma once

// One pass of a radix sort, which orders long rows of entries by one byte and keeps the order of
// equals. A work-group takes a slice of whole tiles.

#include "ops/sort/tile_sort.h"

enum { SB_RADIX = 256 };

typedef struct {
  sb_i64 length, slices, slice_length;
  /// Where the byte lies in a key or short entry, and 128 if it has the sign.
  sb_i64 shift, flip;
} SbRadixParams;

#ifdef SB_DEVICE
SB_FUNCTION sb_i32 sb_digit_of(sb_entry entry, const SbRadixParams* params) {
#if SB_LONG_ENTRIES
  return (sb_i32)((sb_entry_key(entry) >> params->shift & 255) ^ params->flip);
#else
  return (sb_i32)((entry >> params->shift & 255) ^ params->flip);
#endif
}

typedef struct {
  /// The places of the row's first entry, and of the slice.
  sb_i64 row_start, begin, end;
  /// Where this thread's digit is counted. A row's counts go by digit and then by slice.
  sb_i64 counter;
} SbSlice;

SB_FUNCTION SbSlice sb_take_slice(const SbRadixParams* params) {
  const sb_i64 row = (sb_u32)sb_group() / (sb_u32)params->slices;
  const sb_i64 number = (sb_u32)sb_group() % (sb_u32)params->slices;
  SbSlice slice;
  slice.row_start = row * params->length;
  slice.begin = slice.row_start + number * params->slice_length;
  slice.end = sb_min(slice.begin + params->slice_length, slice.row_start + params->length);
  slice.counter = (row * SB_RADIX + sb_thread()) * params->slices + number;
  return slice;
}
#endif
