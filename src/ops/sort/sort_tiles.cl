// Writes the keys of each row, packed, as sorted runs of one tile or ready for a radix sort.

#include "ops/sort/tile_sort.h"

SB_KERNEL sort_tiles(SB_PARAMS SbTiling tiling, const SB_GLOBAL sb_key* x,
                     SB_GLOBAL sb_wide_key* keys) {
  SB_SHARED sb_wide_key tile[SB_TILE_SLOTS];
  for (sb_i32 position = sb_thread(); position < SB_TILE; position += SB_GROUP_SIZE) {
    tile[sb_slot(position)] = sb_tile_key(&tiling, x, position);
  }
  sb_sort_segments(tile, tiling.by_radix ? 0 : (sb_i32)tiling.segment_bits);
  for (sb_i32 position = sb_thread(); position < SB_TILE; position += SB_GROUP_SIZE) {
    if (!sb_tile_holds(&tiling, position)) continue;
    keys[sb_tile_row(&tiling, position) * tiling.rows.length + sb_tile_element(&tiling, position)] =
        tile[sb_slot(position)];
  }
}
