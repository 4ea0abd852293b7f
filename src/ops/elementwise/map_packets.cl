// Arithmetic on aligned, contiguous operands that are all of the type SB_TYPE: 16 bytes per thread.

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/map.h"

#define PART_BITS (8 * sb_part_type(SB_TYPE).bytes)
#define ELEMENTS (128 / PART_BITS / sb_parts(SB_TYPE))

// Not sb_load16, which promises that the kernel never writes there.
SB_FUNCTION SbValue load_packet(const SbMapOperand* operand, const SB_GLOBAL sb_bytes16* array,
                                sb_i64 packet) {
  if (!array) return operand->single;
  const sb_bytes16 words = array[operand->origin / ELEMENTS + packet];
  const SbValue halves = {words.x | (sb_u64)words.y << 32, words.z | (sb_u64)words.w << 32};
  return halves;
}

SB_FUNCTION sb_u64 part_of(SbValue packet, sb_i32 part) {
  const sb_i32 bit = part * PART_BITS;
  return (bit < 64 ? packet.re : packet.im) >> (bit & 63) & sb_mask(sb_part_type(SB_TYPE));
}

SB_FUNCTION SbValue element_of(SbValue packet, sb_i32 i) {
  const SbValue element = {part_of(packet, i * sb_parts(SB_TYPE)),
                           sb_parts(SB_TYPE) == 2 ? part_of(packet, 2 * i + 1) : 0};
  return element;
}

SB_FUNCTION SbValue with_part(SbValue packet, sb_i32 part, sb_u64 bits) {
  const sb_i32 bit = part * PART_BITS;
  packet.re |= bit < 64 ? bits << (bit & 63) : 0;
  packet.im |= bit < 64 ? 0 : bits << (bit & 63);
  return packet;
}

/// A constant operand comes repeated over a whole packet.
SB_KERNEL map_packets(SB_PARAMS SbMapParams params, const SB_GLOBAL sb_bytes16* x,
                      const SB_GLOBAL sb_bytes16* y, const SB_GLOBAL sb_bytes16* z,
                      SB_GLOBAL sb_bytes16* out) {
  const sb_i64 packet = sb_group() * SB_GROUP_SIZE + sb_thread();
  if (packet * ELEMENTS >= params.end) return;
  const SbValue a = load_packet(&params.x, x, packet);
  const SbValue b = load_packet(&params.y, y, packet);
  const SbValue c = load_packet(&params.z, z, packet);
  SbValue results = {0, 0};
#pragma unroll
  for (sb_i32 i = 0; i < ELEMENTS; ++i) {
    const SbValue result = sb_arithmetic((sb_i32)params.operation, SB_TYPE, element_of(a, i),
                                         element_of(b, i), element_of(c, i));
    results = with_part(results, i * sb_parts(SB_TYPE), result.re);
    if (sb_parts(SB_TYPE) == 2) results = with_part(results, 2 * i + 1, result.im);
  }
  sb_bytes16 words;
  words.x = (sb_u32)results.re;
  words.y = (sb_u32)(results.re >> 32);
  words.z = (sb_u32)results.im;
  words.w = (sb_u32)(results.im >> 32);
  out[params.out.origin / ELEMENTS + packet] = words;
}
