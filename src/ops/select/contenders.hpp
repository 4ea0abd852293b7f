#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/arithmetic.hpp"
#include "ops/select/mode_finder.hpp"

namespace samebits {

/// Copies to `buffer.keys()` every copy of each key that may occur `least` times in the pieces, and
/// returns how many keys that is. Keys are first counted in hashed one-byte counters; sharing a
/// counter only raises it, so no contender is lost. Most buckets of a long row have none, and are
/// then never sorted.
template <class Key>
std::int64_t collect_contenders(std::span<const std::span<const Key>> pieces, std::int64_t least,
                                KeyBuffers<Key>& buffer) {
  std::int64_t count = 0;
  for (const auto piece : pieces) count += std::ssize(piece);
  if (count < least) return 0;

  // About four counters a key, up to what a core's cache holds.
  const int bits = std::min(ceil_log2(3 * count), 19);
  buffer.reserve(std::max(count, (std::int64_t{1} << bits) / std::int64_t{sizeof(Key)}));
  auto* const counters = reinterpret_cast<std::uint8_t*>(buffer.spare());
  const auto counter_of = [=](Key key) -> std::uint8_t& {
    return counters[static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15 >> (64 - bits)];
  };
  const auto full = static_cast<std::uint8_t>(std::min<std::int64_t>(least, 255));
  std::fill_n(counters, std::int64_t{1} << bits, 0);

  // With this many hits on full counters, sorting everything is faster than filtering.
  const std::int64_t too_many = count / 64 + 1;
  std::int64_t hits = 0;
  for (std::size_t i = 0; i < pieces.size() && hits < too_many; ++i) {
    // Pieces are too short and too far apart for the hardware to foresee.
    const auto next = std::as_bytes(pieces[std::min(i + 1, pieces.size() - 1)]);
    for (std::size_t byte = 0; byte < next.size(); byte += 64) __builtin_prefetch(&next[byte]);
#pragma GCC unroll 4
    for (const Key key : pieces[i]) {
      std::uint8_t& counter = counter_of(key);
      const int raised = counter + 1;
      counter = static_cast<std::uint8_t>(raised);
      if (raised >= full) [[unlikely]] {
        counter = full;
        ++hits;
      }
    }
  }
  if (hits == 0) return 0;

  Key* kept = buffer.keys();
  for (const auto piece : pieces) {
    kept = hits < too_many ? std::copy_if(piece.begin(), piece.end(), kept,
                                          [&](Key key) { return counter_of(key) == full; })
                           : std::copy(piece.begin(), piece.end(), kept);
  }
  return kept - buffer.keys();
}

}  // namespace samebits
