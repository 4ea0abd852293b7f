#pragma once

// One thread's share of a group of maps. It follows the generated text, which defines
// `map_element`, and lists the arrays with their widths in SB_EACH_LOAD and SB_EACH_STORE.

#define SB_PLACE_IN(number, bytes)                                                                 \
  const SbPacketPlace place = {at.of[number], strides->of[number], count, SB_ACCESS_OF(number), 1, \
                               bytes}
#define SB_LOAD(number, bytes)                              \
  {                                                         \
    SB_PLACE_IN(number, bytes);                             \
    packets[number] = sb_load_packet(array##number, place); \
  }
#define SB_STORE(number, bytes)                             \
  {                                                         \
    SB_PLACE_IN(number, bytes);                             \
    sb_store_packet(array##number, place, packets[number]); \
  }

/// One pass of SB_MAP_PACKET.
SB_FUNCTION int map_packet(const SbGiven* given, SbOffsets at, const SbOffsets* strides,
                           sb_i32 count, int is_first_pass, SB_ARRAY_PARAMETERS) {
  SbPacket packets[SB_ARRAY_COUNT] = {{0, 0}};
  SB_EACH_LOAD(SB_LOAD)
  int sure = 1;
  SB_UNROLLED
  for (sb_i32 i = 0; i < (is_first_pass ? SB_PACKET : 1); ++i)
    map_element(given, packets, i, is_first_pass ? &sure : 0);
  if (!sure) return 0;
  SB_EACH_STORE(SB_STORE)
  return 1;
}
