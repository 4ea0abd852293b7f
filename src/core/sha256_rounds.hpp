#pragma once

// What the ways of compressing SHA-256's blocks share.

#include <array>
#include <cstddef>
#include <cstdint>

namespace samebits {

/// The standard's constants: 32 fraction bits of the square or cube roots of the first primes.
template <std::size_t kCount>
constexpr std::array<std::uint32_t, kCount> root_fractions(int degree) {
  __extension__ using Wide = unsigned __int128;
  std::array<std::uint32_t, kCount> fractions = {};
  std::size_t found = 0;
  for (unsigned candidate = 2; found < kCount; ++candidate) {
    unsigned divisor = 2;
    while (candidate % divisor != 0) ++divisor;
    if (divisor < candidate) continue;
    Wide root = 0;
    for (int bit = 35; bit >= 0; --bit) {
      const Wide guess = root | Wide{1} << bit;
      if (guess * guess * (degree == 3 ? guess : 1) <= Wide{candidate} << 32 * degree) root = guess;
    }
    fractions[found++] = static_cast<std::uint32_t>(root);
  }
  return fractions;
}

inline constexpr auto kSha256RoundConstants = root_fractions<64>(3);

/// Mixes `blocks` blocks of 64 bytes into the eight words of `state`.
using Sha256Rounds = void (*)(std::uint32_t* state, const std::uint8_t* data, std::size_t blocks);

/// Null if this processor has no instructions for SHA-256.
Sha256Rounds sha256_rounds_in_hardware();

}  // namespace samebits
