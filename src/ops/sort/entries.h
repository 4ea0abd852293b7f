#pragma once

// Entries of a stable sort in kernels: a key above its index. These kernels learn the element's
// type at run time, since reading it is a small part of their work. They are built for 64-bit keys.

#include "ops/sort/tile_sort.h"

typedef struct {
  SbCodec codec;
  sb_i64 bytes, floating;
} SbReader;

/// `samebits::RowOutputs`, without the buffers.
typedef struct {
  sb_i64 length, stride;
} SbRowOutputs;

typedef struct {
  /// `rows.length` is the number of entries that each row has to sort.
  SbTiling tiling;
  SbReader reader;
  SbRowOutputs out;
  /// The position of the first entry that is a result, unless a NaN wins.
  sb_i64 first, nan_wins;
} SbSortParams;

/// A radix selection narrows these ranges a digit at a time, until they hold one entry of the row.
typedef struct {
  sb_i64 key_low, key_high, index_low, index_high;
  /// `rank` is the wanted entry's place among those in the ranges.
  sb_i64 rank, done;
} SbSearch;

/// A row has a counter for each digit, then one for its NaNs and one for its collected entries.
enum { SB_DIGITS = 256, SB_NAN_COUNTER = 256, SB_ENTRY_COUNTER = 257, SB_COUNTERS = 258 };

typedef struct {
  SbRows rows;
  SbReader reader;
  sb_i64 slices, slice_length;
  /// Where the current digit lies. Before the first, `shift` is negative.
  sb_i64 in_index, shift;
  sb_i64 rank, nan_wins;
  /// How many entries are wanted, up to the one at `rank`.
  sb_i64 wanted;
} SbSearchParams;

typedef struct {
  SbRows rows;
  SbTeams teams;
  SbReader reader;
  SbRowOutputs out;
} SbRunningParams;

#ifdef SB_DEVICE
SB_FUNCTION sb_i64 sb_read_key(const SbReader* reader, sb_u64 bits) {
  const sb_i32 shift = 64 - 8 * (sb_i32)reader->bytes;
  const SbCodec* codec = &reader->codec;
  if (codec->limit == 1) bits = bits != 0;
  const sb_i64 top = (sb_i64)(bits << shift);
  const sb_i64 flip = (sb_i64)((sb_u64)codec->flip << shift);
  if (!reader->floating) return (top ^ flip) >> shift;
  return sb_float_key(top, flip, (sb_i64)((sb_u64)codec->limit << shift),
                      (sb_i64)((sb_u64)codec->nan << shift)) >>
         shift;
}

SB_FUNCTION sb_i64 sb_key_at(const SbReader* reader, const SB_GLOBAL sb_u8* x, sb_i64 offset) {
  return sb_read_key(reader, sb_load_bits(x, offset, (sb_i32)reader->bytes));
}

SB_FUNCTION sb_i64 sb_result_offset(const SbRowOutputs* out, sb_i64 row) {
  if (out->stride == 1) return row * out->length;
  return row / out->stride * out->stride * out->length + row % out->stride;
}

#if SB_LONG_ENTRIES
SB_FUNCTION sb_entry sb_make_entry(sb_i64 key, sb_i64 index) {
  const sb_entry entry = {(sb_i32)(key >> 32), (sb_u32)key, (sb_u32)index};
  return entry;
}
SB_FUNCTION sb_i64 sb_entry_index(sb_entry entry) { return entry.index; }
#else
SB_FUNCTION sb_entry sb_make_entry(sb_i64 key, sb_i64 index) {
  return (sb_i64)((sb_u64)key << 32) | index;
}
SB_FUNCTION sb_i64 sb_entry_key(sb_entry entry) { return entry >> 32; }
SB_FUNCTION sb_i64 sb_entry_index(sb_entry entry) { return (sb_u32)entry; }
#endif

/// Either output may be null.
SB_FUNCTION void sb_write_entry(const SbSortParams* params, sb_i64 row, sb_i64 result,
                                sb_entry entry, const SB_GLOBAL sb_u8* x, SB_GLOBAL sb_u8* values,
                                SB_GLOBAL sb_i64* indices) {
  const SbRows* rows = &params->tiling.rows;
  const sb_i32 bytes = (sb_i32)params->reader.bytes;
  const sb_i64 place = sb_result_offset(&params->out, row) + result * params->out.stride;
  const sb_i64 index = sb_entry_index(entry);
  if (indices) indices[place] = index;
  if (!values) return;
  sb_store_bits(values, place, bytes,
                sb_load_bits(x, sb_row_offset(rows, row) + index * sb_row_stride(rows), bytes));
}

/// The row and the stretch of it that this work-group searches.
typedef struct {
  sb_i64 row, offset, begin, end;
} SbStretch;

SB_FUNCTION SbStretch sb_take_stretch(const SbSearchParams* params) {
  SbStretch stretch;
  stretch.row = (sb_u32)sb_group() / (sb_u32)params->slices;
  stretch.offset = sb_row_offset(&params->rows, stretch.row);
  stretch.begin = (sb_u32)sb_group() % (sb_u32)params->slices * params->slice_length;
  stretch.end = sb_min(stretch.begin + params->slice_length, params->rows.length);
  return stretch;
}

SB_FUNCTION int sb_in_search(const SbSearch* search, sb_i64 key, sb_i64 index) {
  return key >= search->key_low && key <= search->key_high && index >= search->index_low &&
         index <= search->index_high;
}
#endif
