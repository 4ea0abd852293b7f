// Sorts each tile of entries: those `given`, or else those of the row. A row that fits a tile is
// then done; the tiles of a longer one go to `runs`.

#include "ops/sort/entries.h"

SB_KERNEL sort_entries(SB_PARAMS SbSortParams params, const SB_GLOBAL sb_u8* x,
                       const SB_GLOBAL sb_entry* given, SB_GLOBAL sb_entry* runs,
                       SB_GLOBAL sb_u8* values, SB_GLOBAL sb_i64* indices) {
  SB_SHARED sb_entry tile[SB_TILE_SLOTS];
  const SbTiling* tiling = &params.tiling;
  const sb_i64 length = tiling->rows.length;
  for (sb_i32 position = sb_thread(); position < SB_TILE; position += SB_GROUP_SIZE) {
    const sb_i64 index = sb_tile_element(tiling, position);
    sb_entry entry = sb_last_entry();
    if (sb_tile_holds(tiling, position)) {
      entry = given ? given[sb_tile_row(tiling, position) * length + index]
                    : sb_make_entry(sb_key_at(&params.reader, x, sb_tile_offset(tiling, position)),
                                    index);
    }
    tile[sb_slot(position)] = entry;
  }
  sb_sort_segments(tile, tiling->by_radix ? 0 : (sb_i32)tiling->segment_bits);

  for (sb_i32 position = sb_thread(); position < SB_TILE; position += SB_GROUP_SIZE) {
    if (!sb_tile_holds(tiling, position)) continue;
    const sb_i64 row = sb_tile_row(tiling, position);
    const sb_i64 rank = sb_tile_element(tiling, position);
    const sb_entry entry = tile[sb_slot(position)];
    if (runs) {
      runs[row * length + rank] = entry;
      continue;
    }
    sb_i64 result = rank - params.first;
    const sb_i64 nan = params.reader.codec.nan;
    if (params.nan_wins &&
        sb_entry_key(tile[sb_slot(position + (sb_i32)(length - 1 - rank))]) == nan) {
      const int follows_nan = rank > 0 && sb_entry_key(tile[sb_slot(position - 1)]) == nan;
      result = sb_entry_key(entry) == nan && !follows_nan ? 0 : -1;
    }
    if (result >= 0 && result < params.out.length)
      sb_write_entry(&params, row, result, entry, x, values, indices);
  }
}
