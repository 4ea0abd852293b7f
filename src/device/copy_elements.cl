// Copies between a strided array and a packed one, in either direction. Elements go as one or two
// words, since a complex one is aligned only as its parts are.

#include "device/rows.h"

SB_KERNEL copy_elements(SB_PARAMS SbCopyParams params, SB_GLOBAL sb_u8* strided,
                        SB_GLOBAL sb_u8* packed) {
  const sb_i64 element = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (element >= params.rows.count) return;
  const sb_i32 bytes = (sb_i32)params.word_bytes;
  const sb_i64 there = sb_row_offset(&params.rows, element) * params.words;
  const sb_i64 here = (params.packed_origin + element) * params.words;
  const SB_GLOBAL sb_u8* from = params.unpack ? packed + here * bytes : strided + there * bytes;
  SB_GLOBAL sb_u8* to = params.unpack ? strided + there * bytes : packed + here * bytes;
  sb_store_bits(to, 0, bytes, sb_load_bits(from, 0, bytes));
  if (params.words == 2) sb_store_bits(to, 1, bytes, sb_load_bits(from, 1, bytes));
}
