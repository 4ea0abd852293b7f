#pragma once

// Philox4x32-10, and the elements that are made of its words.

#include "numeric/convert.h"

#define SB_PHILOX_ROUNDS 10
#define SB_PHILOX_FACTOR_0 0xd2511f53U
#define SB_PHILOX_FACTOR_1 0xcd9e8d57U
#define SB_PHILOX_BUMP_0 0x9e3779b9U
#define SB_PHILOX_BUMP_1 0xbb67ae85U

typedef struct {
  sb_u64 seed, offset;
} SbKey;

typedef struct {
  sb_u32 words[4];
} SbRandomBlock;

typedef struct {
  SbKey key;
  sb_i64 type, count, threshold;
  /// Where the seed and the offset lie, if the key is in a buffer.
  sb_i64 seed_place, offset_place;
} SbRandomParams;

SB_FUNCTION SbRandomBlock sb_philox(SbKey key, sb_u64 number) {
  SbRandomBlock block = {
      {(sb_u32)number, (sb_u32)(number >> 32), (sb_u32)key.offset, (sb_u32)(key.offset >> 32)}};
  SB_UNROLLED
  for (sb_u32 round = 0; round < SB_PHILOX_ROUNDS; ++round) {
    const sb_u64 first = (sb_u64)SB_PHILOX_FACTOR_0 * block.words[0];
    const sb_u64 second = (sb_u64)SB_PHILOX_FACTOR_1 * block.words[2];
    block.words[0] =
        (sb_u32)(second >> 32) ^ block.words[1] ^ ((sb_u32)key.seed + round * SB_PHILOX_BUMP_0);
    block.words[1] = (sb_u32)second;
    block.words[2] = (sb_u32)(first >> 32) ^ block.words[3] ^
                     ((sb_u32)(key.seed >> 32) + round * SB_PHILOX_BUMP_1);
    block.words[3] = (sb_u32)first;
  }
  return block;
}

/// Whether the word's float32 element is at least `threshold` / 2^24.
SB_FUNCTION sb_u8 sb_random_flag(sb_u32 word, sb_u32 threshold) { return word >> 8 >= threshold; }

/// The bits of a uniform element, or for an integer type the word itself. float64 takes two words.
SB_FUNCTION sb_u64 sb_random_element(sb_u32 word, sb_u32 next, SbType type) {
  if (type.kind != SB_FLOATING) return word;
  const sb_i32 digits = type.format.fraction_bits + 1;
  if (type.bytes == 8) return sb_round(((sb_u64)next << 32 | word) >> 11, -digits, type.format);
  const float unit = sb_float((sb_u32)(127 - digits) << 23);
  return sb_from_float((float)(sb_i32)(word >> (32 - digits)) * unit, type);
}
