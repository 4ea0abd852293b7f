#include "core/sha256.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "core/sha256_rounds.hpp"
#include "core/visit.hpp"

namespace samebits {
namespace {

void plain_block(std::uint32_t* state, const std::uint8_t* block) {
  using std::rotr;
  std::array<std::uint32_t, 64> words;
  for (int i = 0; i < 16; ++i) words[i] = __builtin_bswap32(load_as<std::uint32_t>(block, i));
  for (int i = 16; i < 64; ++i) {
    const std::uint32_t far = words[i - 15];
    const std::uint32_t near = words[i - 2];
    words[i] = words[i - 16] + (rotr(far, 7) ^ rotr(far, 18) ^ far >> 3) + words[i - 7] +
               (rotr(near, 17) ^ rotr(near, 19) ^ near >> 10);
  }
  std::array<std::uint32_t, 8> mixed = {};
  std::copy_n(state, mixed.size(), mixed.begin());
#pragma GCC unroll 8
  for (int i = 0; i < 64; ++i) {
    const auto [a, b, c, d, e, f, g, h] = mixed;
    const std::uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                             kSha256RoundConstants[i] + words[i];
    const std::uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (c & (a ^ b)));
    mixed = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (int i = 0; i < 8; ++i) state[i] += mixed[i];
}

void plain_rounds(std::uint32_t* state, const std::uint8_t* data, std::size_t blocks) {
  for (std::size_t block = 0; block < blocks; ++block) plain_block(state, data + 64 * block);
}

Sha256Rounds fastest_rounds() {
  // Not a guarded static, which a fork could leave held. Threads that race store the same.
  static std::atomic<Sha256Rounds> known = nullptr;
  if (known == nullptr) {
    const Sha256Rounds hardware = sha256_rounds_in_hardware();
    known = hardware != nullptr ? hardware : plain_rounds;
  }
  return known;
}

constexpr auto kInitialState = root_fractions<8>(2);

}  // namespace

Sha256::Sha256() : state_(kInitialState) {}

void Sha256::add(const void* data, std::size_t bytes) {
  const Sha256Rounds rounds = fastest_rounds();
  const auto* next = static_cast<const std::uint8_t*>(data);
  while (bytes > 0) {
    const std::size_t used = length_ % kBlockBytes;
    const bool in_place = used == 0 && bytes >= kBlockBytes;
    const std::size_t taken =
        in_place ? bytes - bytes % kBlockBytes : std::min(bytes, kBlockBytes - used);
    if (in_place) {
      rounds(state_.data(), next, taken / kBlockBytes);
    } else {
      std::memcpy(block_.data() + used, next, taken);
      if (used + taken == kBlockBytes) rounds(state_.data(), block_.data(), 1);
    }
    next += taken;
    bytes -= taken;
    length_ += taken;
  }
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
