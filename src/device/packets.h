#pragma once

// A thread of an elementwise kernel takes a packet: SB_PACKET neighbouring elements of the
// innermost loop, in at most 16 bytes of each array. A kernel that is built for a layout is given
// that number, SB_RANK, SB_TYPE_OF and SB_ACCESS_OF. Any other takes one element.

#include "device/rows.h"

/// A packet moves in one aligned access, is one element repeated, or moves element by element.
enum { SB_WHOLE, SB_REPEATED, SB_SPREAD };

#ifdef SB_DEVICE
#ifdef SB_RANK
#define SB_EACH_LOOP SB_UNROLLED
#define SB_RANK_OR(given) SB_RANK
#else
#define SB_PACKET 1
#define SB_ACCESS_OF(array) SB_SPREAD
#define SB_EACH_LOOP SB_ROLLED
#define SB_RANK_OR(given) ((sb_i32)(given))
#endif

/// `index / size`, by a multiplication with `samebits::inverse_of(size)`.
SB_FUNCTION sb_i64 sb_quotient(sb_i64 index, sb_i64 size, sb_u64 inverse) {
  return (sb_i64)(sb_multiply_high((sb_u64)index << 1, inverse) >>
                  (64 - sb_leading_zeros((sb_u64)size - 1)));
}

/// The bytes as they are in memory. A part is a real element, or half a complex one.
typedef struct {
  sb_u64 low, high;
} SbPacket;

SB_FUNCTION sb_u64 sb_part_of(SbPacket packet, sb_i32 part, sb_i32 bytes) {
  const sb_i32 bit = 8 * bytes * part;
  return (bit < 64 ? packet.low : packet.high) >> (bit & 63) & ~(sb_u64)0 >> (64 - 8 * bytes);
}

SB_FUNCTION void sb_set_part(SbPacket* packet, sb_i32 part, sb_i32 bytes, sb_u64 bits) {
  const sb_i32 bit = 8 * bytes * part;
  const sb_u64 mask = ~(sb_u64)0 >> (64 - 8 * bytes) << (bit & 63);
  const sb_u64 word =
      ((bit < 64 ? packet->low : packet->high) & ~mask) | (bits << (bit & 63) & mask);
  packet->low = bit < 64 ? word : packet->low;
  packet->high = bit < 64 ? packet->high : word;
}

/// Where a thread's packet lies in one array, in elements of `parts` parts of `bytes`. Only the
/// very last packet can have a `count` below SB_PACKET.
typedef struct {
  sb_i64 first, stride;
  sb_i32 count, access, parts, bytes;
} SbPacketPlace;

/// The last element stands for any that are missing. The loads do not go by sb_load16, which
/// promises that the kernel never writes there.
SB_FUNCTION SbPacket sb_load_packet(const SB_GLOBAL sb_u8* array, SbPacketPlace at) {
  const sb_i32 size = at.parts * at.bytes;
  SbPacket packet = {0, 0};
  if (at.access != SB_WHOLE || at.count < SB_PACKET) {
    SB_UNROLLED
    for (sb_i32 i = 0; i < (at.access == SB_REPEATED ? 1 : SB_PACKET) * at.parts; ++i) {
      const sb_i32 element = i / at.parts < at.count ? i / at.parts : at.count - 1;
      sb_set_part(&packet, i, at.bytes,
                  sb_load_bits(array, (at.first + element * at.stride) * at.parts + i % at.parts,
                               at.bytes));
    }
  } else if (SB_PACKET * size < 16) {
    packet.low = sb_load_bits(array + at.first * size, 0, SB_PACKET * size);
  } else {
    const sb_bytes16 words = *(const SB_GLOBAL sb_bytes16*)(array + at.first * size);
    packet.low = words.x | (sb_u64)words.y << 32;
    packet.high = words.z | (sb_u64)words.w << 32;
  }
  return packet;
}

SB_FUNCTION void sb_store_packet(SB_GLOBAL sb_u8* array, SbPacketPlace at, SbPacket packet) {
  const sb_i32 size = at.parts * at.bytes;
  if (at.access != SB_WHOLE || at.count < SB_PACKET) {
    SB_UNROLLED
    for (sb_i32 i = 0; i < SB_PACKET * at.parts; ++i) {
      if (i / at.parts >= at.count) continue;
      sb_store_bits(array, (at.first + i / at.parts * at.stride) * at.parts + i % at.parts,
                    at.bytes, sb_part_of(packet, i, at.bytes));
    }
  } else if (SB_PACKET * size < 16) {
    sb_store_bits(array + at.first * size, 0, SB_PACKET * size, packet.low);
  } else {
    sb_bytes16 words;
    words.x = (sb_u32)packet.low;
    words.y = (sb_u32)(packet.low >> 32);
    words.z = (sb_u32)packet.high;
    words.w = (sb_u32)(packet.high >> 32);
    *(SB_GLOBAL sb_bytes16*)(array + at.first * size) = words;
  }
}

/// Maps the packet at `first`, of a loop that ends at `end`, by `MAP(first, count, is_first_pass)`.
/// The first pass calls no slow route, and returns 0 with nothing stored if an element needs one.
/// The second then starts afresh, one element at a time, so the first keeps nothing for it.
/// Its counter is volatile, or the compiler would derive it from `first` and spill that at once.
#ifdef SB_RANK
#define SB_MAP_PACKET(MAP, first, end)                                                        \
  if (!MAP(first, SB_RANK > 1 ? SB_PACKET : (sb_i32)sb_min((end) - (first), SB_PACKET), 1)) { \
    SB_ROLLED                                                                                 \
    for (volatile sb_i64 element = first; element < (end);) {                                 \
      MAP(element, 1, 0);                                                                     \
      element = element + 1;                                                                  \
      if ((element & (SB_PACKET - 1)) == 0) break;                                            \
    }                                                                                         \
  }
#else
#define SB_MAP_PACKET(MAP, first, end) MAP(first, 1, 0);
#endif

/// Which element of its packet an array gives for element `i` of the loop.
#define SB_ELEMENT_OF(array, i) (SB_ACCESS_OF(array) == SB_REPEATED ? 0 : (i))
#endif
