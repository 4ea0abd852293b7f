// One expansion per thread. `refused` gets a mark for each, and `any_refused` starts at 0.

#include "device/rows.h"
#include "ops/expansion/expansion.h"

SB_KERNEL grow_expansions(SB_PARAMS SbGrowParams params, SB_GLOBAL double* pairs,
                          const SB_GLOBAL sb_u8* terms, SB_GLOBAL sb_u8* refused,
                          SB_GLOBAL sb_i32* any_refused) {
  const sb_i64 i = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (i >= params.count) return;
  const SbType type = sb_part_type((sb_i32)params.type);
  const sb_i64 place = params.pairs_origin + i;
  double high = pairs[place];
  double low = pairs[place + params.count];
  const int fits = sb_grow(
      &high, &low, sb_to_double(sb_load_bits(terms, params.terms_origin + i, type.bytes), type));
  pairs[place] = high;
  pairs[place + params.count] = low;
  refused[i] = fits ? 0 : 1;
  if (!fits) sb_global_max(any_refused, 1);
}
