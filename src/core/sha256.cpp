#include "core/sha256.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/visit.hpp"

namespace samebits {
namespace {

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
      const Wide trial = root | Wide{1} << bit;
      if (trial * trial * (degree == 3 ? trial : 1) <= Wide{candidate} << 32 * degree) root = trial;
    }
    fractions[found++] = static_cast<std::uint32_t>(root);
  }
  return fractions;
}

constexpr auto kInitialState = root_fractions<8>(2);
constexpr auto kRoundConstants = root_fractions<64>(3);

}  // namespace

Sha256::Sha256() : state_(kInitialState) {}

void Sha256::add(const void* data, std::size_t bytes) {
  const auto* next = static_cast<const std::uint8_t*>(data);
  while (bytes > 0) {
    const std::size_t used = length_ % kBlockBytes;
    const std::size_t taken = std::min(bytes, kBlockBytes - used);
    std::memcpy(block_.data() + used, next, taken);
    next += taken;
    bytes -= taken;
    length_ += taken;
    if (length_ % kBlockBytes == 0) compress();
  }
}

void Sha256::compress() {
  using std::rotr;
  std::array<std::uint32_t, 64> words;
  for (int i = 0; i < 16; ++i)
    words[i] = __builtin_bswap32(load_as<std::uint32_t>(block_.data(), i));
  for (int i = 16; i < 64; ++i) {
    const std::uint32_t far = words[i - 15];
    const std::uint32_t near = words[i - 2];
    words[i] = words[i - 16] + (rotr(far, 7) ^ rotr(far, 18) ^ far >> 3) + words[i - 7] +
               (rotr(near, 17) ^ rotr(near, 19) ^ near >> 10);
  }
  std::array<std::uint32_t, 8> mixed = state_;
#pragma GCC unroll 8
  for (int i = 0; i < 64; ++i) {
    const auto [a, b, c, d, e, f, g, h] = mixed;
    const std::uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                             kRoundConstants[i] + words[i];
    const std::uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (c & (a ^ b)));
    mixed = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (int i = 0; i < 8; ++i) state_[i] += mixed[i];
}

std::string Sha256::finish() {
  const std::uint64_t bit_length = __builtin_bswap64(length_ * 8);
  const std::array<std::uint8_t, kBlockBytes> padding = {0x80};
  add(padding.data(), kBlockBytes - (length_ + sizeof bit_length) % kBlockBytes);
  add(&bit_length, sizeof bit_length);
  std::string hex;
  for (const std::uint32_t word : state_) {
    for (int shift = 28; shift >= 0; shift -= 4) hex += "0123456789abcdef"[word >> shift & 15U];
  }
  return hex;
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

}  // namespace samebits
