// The operation SB_OPERATION on large arrays, built for their types and layout. It works in the
// type SB_TYPE and gives SB_RESULT_TYPE. The arrays are numbered x, y, z and out.

#include "generated"
// The layout must be known before the rest.
#include "numeric/cast.h"
#include "ops/apply.h"
#include "ops/elementwise/map.h"

#define PARTS(array) sb_parts(SB_TYPE_OF(array))
#define BYTES(array) sb_part_type(SB_TYPE_OF(array)).bytes
#define OUT 3

SB_FUNCTION SbPacketPlace place_of(sb_i32 array, const SbMapOperand* operand, sb_i64 first,
                                   sb_i32 count) {
  const SbPacketPlace place = {
      first, operand->strides[SB_RANK - 1], count, SB_ACCESS_OF(array), PARTS(array), BYTES(array)};
  return place;
}

SB_FUNCTION void set_element(SbPacket* packet, sb_i32 array, sb_i32 i, SbValue value) {
  sb_set_part(packet, i * PARTS(array), BYTES(array), value.re);
  if (PARTS(array) == 2) sb_set_part(packet, 2 * i + 1, BYTES(array), value.im);
}

SB_FUNCTION SbPacket read_operand(sb_i32 array, const SbMapOperand* operand,
                                  const SB_GLOBAL sb_u8* elements, sb_i64 first, sb_i32 count) {
  if (SB_ACCESS_OF(array) != SB_REPEATED || elements)
    return sb_load_packet(elements, place_of(array, operand, first, count));
  SbPacket single = {0, 0};
  set_element(&single, array, 0, operand->single);
  return single;
}

SB_FUNCTION SbValue converted(SbValue value, sb_i32 from, sb_i32 to) {
  if (sb_parts(from) == 2 || sb_parts(to) == 2 || sb_storage_number(from | to) != 0)
    return sb_cast(value, from, to);
  value.re = sb_cast_bits(value.re, from, to);
  return value;
}

SB_FUNCTION SbValue element_of(SbPacket packet, sb_i32 array, sb_i32 i) {
  const sb_i32 part = SB_ELEMENT_OF(array, i) * PARTS(array);
  const SbValue value = {sb_part_of(packet, part, BYTES(array)),
                         PARTS(array) == 2 ? sb_part_of(packet, part + 1, BYTES(array)) : 0};
  return converted(value, SB_TYPE_OF(array), SB_TYPE);
}

SB_FUNCTION void map_element(SbPacket* packets, sb_i32 i, int* sure) {
  SbValue x = element_of(packets[0], 0, i);
  const SbValue y = element_of(packets[1], 1, i);
  const SbValue z = element_of(packets[2], 2, i);
#if SB_BY_APPLY
  x.re = sb_apply(SB_OPERATION, sb_part_type(SB_TYPE), x.re, y.re, z.re, sure);
#else
  x = sb_arithmetic(SB_OPERATION, SB_TYPE, x, y, z);
#endif
  set_element(&packets[OUT], OUT, i, converted(x, SB_RESULT_TYPE, SB_TYPE_OF(OUT)));
}

SB_FUNCTION int map_packet(const SbMapParams* params, sb_i64 first, sb_i32 count, int is_first_pass,
                           const SB_GLOBAL sb_u8* x, const SB_GLOBAL sb_u8* y,
                           const SB_GLOBAL sb_u8* z, SB_GLOBAL sb_u8* out) {
  const SbOffsets at = sb_offsets_of(params, first);
  SbPacket packets[OUT + 1] = {read_operand(0, &params->x, x, at.x, count),
                               read_operand(1, &params->y, y, at.y, count),
                               read_operand(2, &params->z, z, at.z, count),
                               {0, 0}};
  int sure = 1;
  SB_UNROLLED
  for (sb_i32 i = 0; i < (is_first_pass ? SB_PACKET : 1); ++i)
    map_element(packets, i, is_first_pass ? &sure : 0);
  if (sure) sb_store_packet(out, place_of(OUT, &params->out, at.out, count), packets[OUT]);
  return sure;
}

#define MAP(first, count, is_first_pass) \
  map_packet(&params, first, count, is_first_pass, x, y, z, out)

SB_LEAN_KERNEL map_packets(SB_PARAMS SbMapParams params, const SB_GLOBAL sb_u8* x,
                           const SB_GLOBAL sb_u8* y, const SB_GLOBAL sb_u8* z,
                           SB_GLOBAL sb_u8* out) {
  const sb_i64 first = (sb_group() * SB_GROUP_SIZE + sb_thread()) * SB_PACKET;
  if (first >= params.end) return;
  SB_MAP_PACKET(MAP, first, params.end)
}
