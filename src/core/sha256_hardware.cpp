// SHA-256's rounds by the instructions that x86 and Arm have for them. A vector holds four words of
// the message schedule, and the last four vectors make the next one.

#include "core/sha256_rounds.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#ifndef __APPLE__
#include <sys/auxv.h>
#endif
#endif

namespace samebits {
namespace {

#ifdef __x86_64__
bool has_sha_instructions() {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  return __get_cpuid(1, &a, &b, &c, &d) != 0 && (c & bit_SSSE3) != 0 &&
         __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_SHA) != 0;
}

__attribute__((target("sha,ssse3"))) void hardware_rounds(std::uint32_t* state,
                                                          const std::uint8_t* data,
                                                          std::size_t blocks) {
  using Words [[gnu::vector_size(16)]] = std::uint32_t;
  const auto load = [](const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  };
  const __m128i big_endian = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
  // The instructions name the words from the highest lane down.
  auto abef = reinterpret_cast<__m128i>(Words{state[5], state[4], state[1], state[0]});
  auto cdgh = reinterpret_cast<__m128i>(Words{state[7], state[6], state[3], state[2]});
  for (; blocks > 0; --blocks, data += 64) {
    const __m128i before[2] = {abef, cdgh};
    __m128i words[16];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 16; ++i) {
      words[i] = i < 4 ? _mm_shuffle_epi8(load(data + 16 * i), big_endian)
                       : _mm_sha256msg2_epu32(
                             _mm_add_epi32(_mm_sha256msg1_epu32(words[i - 4], words[i - 3]),
                                           _mm_alignr_epi8(words[i - 1], words[i - 2], 4)),
                             words[i - 1]);
      const __m128i terms = _mm_add_epi32(words[i], load(&kSha256RoundConstants[4 * i]));
      // Two rounds turn the old ABEF into the new CDGH, so the vectors swap roles and swap back.
      cdgh = _mm_sha256rnds2_epu32(cdgh, abef, terms);
      abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(terms, terms));
    }
    abef = _mm_add_epi32(abef, before[0]);
    cdgh = _mm_add_epi32(cdgh, before[1]);
  }
  for (int i = 0; i < 4; ++i) {
    state[i / 2 * 4 + i % 2] = reinterpret_cast<Words>(abef)[3 - i];
    state[i / 2 * 4 + i % 2 + 2] = reinterpret_cast<Words>(cdgh)[3 - i];
  }
}
#elif defined(__aarch64__)
bool has_sha_instructions() {
#ifdef __APPLE__
  return true;
#else
  return (getauxval(AT_HWCAP) & HWCAP_SHA2) != 0;
#endif
}

/// In assembly, since clang before 16 has these intrinsics only if the whole file may use them.
void hardware_rounds(std::uint32_t* state, const std::uint8_t* data, std::size_t blocks) {
  uint32x4_t abcd = vld1q_u32(state);
  uint32x4_t efgh = vld1q_u32(state + 4);
  for (; blocks > 0; --blocks, data += 64) {
    const uint32x4_t before[2] = {abcd, efgh};
    uint32x4_t words[16];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 16; ++i) {
      if (i < 4) {
        words[i] = vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(data + 16 * i)));
      } else {
        words[i] = words[i - 4];
        asm(".arch_extension sha2\nsha256su0 %0.4s, %1.4s\nsha256su1 %0.4s, %2.4s, %3.4s"
            : "+&w"(words[i])
            : "w"(words[i - 3]), "w"(words[i - 2]), "w"(words[i - 1]));
      }
      const uint32x4_t terms = vaddq_u32(words[i], vld1q_u32(&kSha256RoundConstants[4 * i]));
      const uint32x4_t old_abcd = abcd;
      asm(".arch_extension sha2\nsha256h %q0, %q1, %3.4s\nsha256h2 %q1, %q2, %3.4s"
          : "+&w"(abcd), "+&w"(efgh)
          : "w"(old_abcd), "w"(terms));
    }
    abcd = vaddq_u32(abcd, before[0]);
    efgh = vaddq_u32(efgh, before[1]);
  }
  vst1q_u32(state, abcd);
  vst1q_u32(state + 4, efgh);
}
#endif

}  // namespace

Sha256Rounds sha256_rounds_in_hardware() {
#if defined(__x86_64__) || defined(__aarch64__)
  if (has_sha_instructions()) return hardware_rounds;
#endif
  return nullptr;
}

}  // namespace samebits
