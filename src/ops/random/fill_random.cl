// Uniform elements, flags or plain words: one block of the stream per thread.

#include "device/rows.h"
#include "ops/random/philox.h"

SB_KERNEL fill_random(SB_PARAMS SbRandomParams params, const SB_GLOBAL sb_u64* stored_key,
                      SB_GLOBAL sb_u8* out) {
  const SbType type = sb_part_type((sb_i32)params.type);
  const sb_i64 number = sb_group() * SB_GROUP_SIZE + sb_thread();
  SbKey key = params.key;
  if (stored_key) {
    key.seed = stored_key[params.seed_place];
    key.offset = stored_key[params.offset_place];
  }
  const SbRandomBlock block = sb_philox(key, (sb_u64)number);
  SB_UNROLLED
  for (sb_i32 i = 0; i < 4; ++i) {
    const sb_i64 element = type.bytes == 8 ? 2 * number + i / 2 : 4 * number + i;
    if (element >= params.count || (type.bytes == 8 && i % 2 == 1)) continue;
    sb_store_bits(out, element, type.bytes,
                  type.bytes == 1 ? sb_random_flag(block.words[i], (sb_u32)params.threshold)
                                  : sb_random_element(block.words[i], block.words[i | 1], type));
  }
}
