// Lists the entry that a row's search found and, if more are wanted, all before it. They arrive in
// any order, and are sorted next.

#include "ops/sort/entries.h"

SB_KERNEL collect_entries(SB_PARAMS SbSearchParams params, const SB_GLOBAL sb_u8* x,
                          const SB_GLOBAL SbSearch* searches, SB_GLOBAL sb_u32* counters,
                          SB_GLOBAL sb_entry* entries) {
  const SbStretch stretch = sb_take_stretch(&params);
  const SbSearch search = searches[stretch.row];
  const sb_i64 stride = sb_row_stride(&params.rows);
#pragma unroll 4
  for (sb_i64 i = stretch.begin + sb_thread(); i < stretch.end; i += SB_GROUP_SIZE) {
    const sb_i64 key = sb_key_at(&params.reader, x, stretch.offset + i * stride);
    const int is_after = key > search.key_high || (key == search.key_high && i > search.index_high);
    if (params.wanted == 1 ? !sb_in_search(&search, key, i) : is_after) continue;
    const sb_i64 self = sb_global_add(&counters[stretch.row * SB_COUNTERS + SB_ENTRY_COUNTER], 1);
    if (self < params.wanted) entries[stretch.row * params.wanted + self] = sb_make_entry(key, i);
  }
}
