#pragma once

// How kernels see a reduction's input, and how threads are dealt to its rows.

#include "numeric/dialect.h"

typedef struct {
  sb_i64 size, stride;
} SbExtent;

/// `samebits::Rows`, with the offset of the first element in its buffer. The kept loops come first
/// in `extents`, then the reduced ones; each list may hold one filler of size 1.
typedef struct {
  sb_i64 origin, count, length, kept_rank, reduced_rank;
  SbExtent extents[33];
} SbRows;

/// Each row is cut into `slices`, and a team of 2^team_bits threads in one work-group reads each.
typedef struct {
  sb_i64 slices, slice_length, team_bits;
  /// Whether neighbouring threads serve neighbouring rows rather than neighbouring elements,
  /// whichever lies closer in memory.
  sb_i64 across_rows;
  /// Only the first 2^thread_bits threads of a work-group get rows.
  sb_i64 thread_bits;
} SbTeams;

/// For copy_elements.cl, where each element of the strided array is a row.
typedef struct {
  SbRows rows;
  sb_i64 packed_origin, words, word_bytes, unpack;
} SbCopyParams;

#ifdef SB_DEVICE
/// Element `index` of an array of elements of 1, 2, 4 or 8 bytes, zero-extended.
SB_FUNCTION sb_u64 sb_load_bits(const SB_GLOBAL sb_u8* array, sb_i64 index, sb_i32 bytes) {
  if (bytes == 8) return ((const SB_GLOBAL sb_u64*)array)[index];
  if (bytes == 4) return ((const SB_GLOBAL sb_u32*)array)[index];
  return bytes == 2 ? ((const SB_GLOBAL sb_u16*)array)[index] : array[index];
}

SB_FUNCTION void sb_store_bits(SB_GLOBAL sb_u8* array, sb_i64 index, sb_i32 bytes, sb_u64 bits) {
  if (bytes == 8) ((SB_GLOBAL sb_u64*)array)[index] = bits;
  if (bytes == 4) ((SB_GLOBAL sb_u32*)array)[index] = (sb_u32)bits;
  if (bytes == 2) ((SB_GLOBAL sb_u16*)array)[index] = (sb_u16)bits;
  if (bytes == 1) array[index] = (sb_u8)bits;
}

SB_FUNCTION sb_i64 sb_min(sb_i64 a, sb_i64 b) { return a < b ? a : b; }
SB_FUNCTION sb_i64 sb_max(sb_i64 a, sb_i64 b) { return a > b ? a : b; }

SB_FUNCTION sb_i64 sb_offset_at(const SbRows* rows, sb_i32 outermost, sb_i32 rank, sb_i64 index) {
  sb_i64 offset = 0;
  for (sb_i32 loop = outermost + rank - 1; loop > outermost; --loop) {
    const sb_i64 outer = index / rows->extents[loop].size;
    offset += (index - outer * rows->extents[loop].size) * rows->extents[loop].stride;
    index = outer;
  }
  return offset + index * rows->extents[outermost].stride;
}

SB_FUNCTION sb_i64 sb_row_offset(const SbRows* rows, sb_i64 row) {
  return rows->origin + sb_offset_at(rows, 0, (sb_i32)rows->kept_rank, row);
}

SB_FUNCTION sb_i64 sb_element_offset(const SbRows* rows, sb_i64 index) {
  return sb_offset_at(rows, (sb_i32)rows->kept_rank, (sb_i32)rows->reduced_rank, index);
}

/// The stride along a row, which is all there is to know if `reduced_rank` is 1.
SB_FUNCTION sb_i64 sb_row_stride(const SbRows* rows) {
  return rows->extents[rows->kept_rank].stride;
}

/// One thread's place in its team, and the slice that the team reads.
typedef struct {
  sb_i64 row, slice;
  /// The slice is elements [begin, begin + count) of the row. A spare team has a count of 0.
  sb_i64 begin;
  sb_i32 count;
  sb_i32 member, members;
  /// How many threads lie between one member and the next.
  sb_i32 spacing;
} SbTeamMember;

SB_FUNCTION SbTeamMember sb_join_team(const SbTeams* teams, sb_i64 rows, sb_i64 length) {
  const sb_i32 bits = (sb_i32)teams->team_bits;
  const sb_i32 row_bits = (sb_i32)teams->thread_bits - bits;
  const sb_u32 group = (sb_u32)sb_group();
  SbTeamMember self;
  self.members = 1 << bits;
  self.spacing = teams->across_rows ? 1 << row_bits : 1;
  self.member = sb_thread() >> (teams->across_rows ? row_bits : 0) & (self.members - 1);
  self.row = ((sb_i64)(group / (sb_u32)teams->slices) << row_bits) +
             (teams->across_rows ? sb_thread() & (self.spacing - 1) : sb_thread() >> bits);
  if (sb_thread() >> teams->thread_bits != 0) self.row = rows;
  self.slice = group % (sb_u32)teams->slices;
  self.begin = self.slice * teams->slice_length;
  self.count = self.row < rows ? (sb_i32)sb_min(teams->slice_length, length - self.begin) : 0;
  return self;
}
#endif
