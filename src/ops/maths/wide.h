#pragma once

// Floating-point numbers of 256 bits, in integer arithmetic alone. Results are cut, not rounded,
// and each is off by under 2^-252: of itself, or for a sum, of the larger operand.

#include "numeric/convert.h"

#define SB_WORDS 4

/// The fraction 0.words, which is 0 or at least one half, times 2^exponent.
typedef struct {
  sb_u64 words[SB_WORDS];
  sb_i32 exponent, negative;
} SbWide;

SB_FUNCTION SbWide sb_wide_normalized(SbWide a) {
  SB_UNROLLED
  for (sb_i32 turn = 1; turn < SB_WORDS; ++turn) {
    if (a.words[0] != 0) continue;
    SB_UNROLLED
    for (sb_i32 i = 0; i < SB_WORDS; ++i) a.words[i] = i + 1 < SB_WORDS ? a.words[i + 1] : 0;
    a.exponent -= 64;
  }
  const sb_i32 shift = sb_leading_zeros(a.words[0]) & 63;
  SB_UNROLLED
  for (sb_i32 i = 0; i < SB_WORDS; ++i)
    a.words[i] = a.words[i] << shift | (i + 1 < SB_WORDS ? a.words[i + 1] >> 1 >> (63 - shift) : 0);
  a.exponent -= shift;
  return a;
}

/// `magnitude` times 2^exponent.
SB_FUNCTION SbWide sb_wide(sb_u64 magnitude, sb_i32 exponent, int negative) {
  const sb_i32 shift = sb_leading_zeros(magnitude) & 63;
  const SbWide a = {{magnitude << shift, 0, 0, 0}, exponent + 64 - shift, negative};
  return a;
}

SB_FUNCTION SbWide sb_wide_integer(sb_i32 n) { return sb_wide((sb_u64)(n < 0 ? -n : n), 0, n < 0); }

SB_FUNCTION SbWide sb_wide_scaled(SbWide a, sb_i32 exponent) {
  a.exponent += exponent;
  return a;
}

SB_FUNCTION SbWide sb_wide_flipped(SbWide a, int flip) {
  a.negative ^= flip;
  return a;
}

/// The same number under a larger exponent.
SB_FUNCTION SbWide sb_wide_aligned(SbWide a, sb_i32 exponent) {
  const sb_i32 gap = exponent - a.exponent;
  SB_UNROLLED
  for (sb_i32 turn = 0; turn < SB_WORDS; ++turn) {
    if (turn >= gap >> 6) continue;
    SB_UNROLLED
    for (sb_i32 i = SB_WORDS - 1; i >= 0; --i) a.words[i] = i > 0 ? a.words[i - 1] : 0;
  }
  SB_UNROLLED
  for (sb_i32 i = SB_WORDS - 1; i >= 0; --i)
    a.words[i] = a.words[i] >> (gap & 63) | (i > 0 ? a.words[i - 1] << 1 << (63 - (gap & 63)) : 0);
  a.exponent = exponent;
  return a;
}

/// Adds `x` and `carry` to `*word`, and returns what it carries in turn.
SB_FUNCTION sb_u64 sb_add_word(sb_u64* word, sb_u64 x, sb_u64 carry) {
  const sb_u64 partial = *word + x;
  *word = partial + carry;
  return (partial < x ? 1 : 0) + (*word < carry ? 1 : 0);
}

/// Negates the words in two's complement, and the sign with them.
SB_FUNCTION SbWide sb_wide_complement(SbWide a) {
  sb_u64 carry = 1;
  SB_UNROLLED
  for (sb_i32 i = SB_WORDS - 1; i >= 0; --i) {
    a.words[i] = ~a.words[i];
    carry = sb_add_word(&a.words[i], 0, carry);
  }
  return sb_wide_flipped(a, 1);
}

SB_OUTLINED SbWide sb_wide_add(SbWide a, SbWide b) {
  if (a.words[0] == 0) return b;
  if (b.words[0] == 0) return a;
  // Two spare bits: one for a carry, and one for the sign of a difference.
  const sb_i32 exponent = (a.exponent > b.exponent ? a.exponent : b.exponent) + 2;
  a = sb_wide_aligned(a, exponent);
  b = sb_wide_aligned(b, exponent);
  if (a.negative != b.negative) b = sb_wide_complement(b);
  sb_u64 carry = 0;
  SB_UNROLLED
  for (sb_i32 i = SB_WORDS - 1; i >= 0; --i) carry = sb_add_word(&a.words[i], b.words[i], carry);
  return sb_wide_normalized(a.words[0] >> 63 != 0 ? sb_wide_complement(a) : a);
}

SB_OUTLINED SbWide sb_wide_multiply(SbWide a, SbWide b) {
  SbWide product = {{0, 0, 0, 0}, a.exponent + b.exponent, a.negative ^ b.negative};
  SB_UNROLLED
  for (sb_i32 i = SB_WORDS - 1; i >= 0; --i) {
    // Adds a's word times b, and moves the total down by a word.
    sb_u64 carry = 0;
    SB_UNROLLED
    for (sb_i32 j = SB_WORDS - 1; j >= 0; --j) {
      sb_u64 word = product.words[j];
      carry = sb_add_word(&word, a.words[i] * b.words[j], carry) +
              sb_multiply_high(a.words[i], b.words[j]);
      if (j + 1 < SB_WORDS) product.words[j + 1] = word;
    }
    product.words[0] = carry;
  }
  return sb_wide_normalized(product);
}

/// Of the magnitude. For one in [1, 4), nine of Newton's steps from 5/8 leave under 2^-240.
SB_OUTLINED SbWide sb_wide_rsqrt(SbWide a) {
  const sb_i32 halves = (a.exponent - 1) >> 1;
  a.exponent -= 2 * halves;
  a.negative = 1;
  SbWide y = sb_wide(5, -3, 0);
  SB_ROLLED
  for (sb_i32 step = 0; step < 9; ++step) {
    const SbWide factor =
        sb_wide_add(sb_wide_integer(3), sb_wide_multiply(a, sb_wide_multiply(y, y)));
    y = sb_wide_scaled(sb_wide_multiply(y, factor), -1);
  }
  return sb_wide_scaled(y, -halves);
}

SB_FUNCTION SbWide sb_wide_sqrt(SbWide a) {
  return a.words[0] == 0 ? a : sb_wide_multiply(a, sb_wide_rsqrt(a));
}

/// The number of one word that lies within about 2^-200 of `a`, if there is one, or else `a`.
SB_FUNCTION SbWide sb_wide_snapped(SbWide a) {
  SbWide raised = sb_wide_add(a, sb_wide_scaled(a, -200));
  raised.words[3] = 0;
  return (raised.words[1] | raised.words[2]) == 0 ? raised : a;
}

/// By the magnitude of `b`.
SB_FUNCTION SbWide sb_wide_divide(SbWide a, SbWide b) {
  const SbWide root = sb_wide_rsqrt(b);
  return sb_wide_multiply(a, sb_wide_multiply(root, root));
}

/// A route whose result can be a tie must give that exactly.
SB_FUNCTION sb_u64 sb_wide_rounded(SbWide a, SbFormat format) {
  if (a.words[0] == 0) return 0;
  const sb_u64 sticky = (a.words[1] | a.words[2] | a.words[3]) != 0 ? 1 : 0;
  return sb_round(a.words[0] | sticky, a.exponent - 64, format) |
         (a.negative ? sb_sign_bit(format) : 0);
}
