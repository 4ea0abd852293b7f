#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "ops/select/mode_finder.hpp"

namespace samebits {

/// Writes to `out` every copy that the pieces hold of the `wanted` keys, which it sorts. Returns
/// how many that is.
template <class Key>
std::int64_t collect_copies(std::span<const std::span<const Key>> pieces, std::span<Key> wanted,
                            const ModeKernels<Key>& counting, Key* out) {
  std::sort(wanted.begin(), wanted.end());
  wanted = {wanted.begin(), std::unique(wanted.begin(), wanted.end())};
  Key* end = out;
  for (const auto piece : pieces) {
    const auto size = static_cast<std::int32_t>(piece.size());
    for (const Key key : wanted)
      end = std::fill_n(end, counting.copies(piece.data(), size, key), key);
  }
  return end - out;
}

/// Copies to `buffer.keys()` every copy of each key that may occur `least` times in the pieces, and
/// returns how many keys that is. Keys are first counted in hashed one-byte counters; sharing a
/// counter only raises it, so no contender is lost. Most buckets of a long row have none, and are
/// then never sorted.
template <class Key>
std::int64_t collect_contenders(std::span<const std::span<const Key>> pieces, std::int64_t least,
                                const ModeKernels<Key>& counting, KeyBuffers<Key>& buffer) {
  std::int64_t count = 0;
  for (const auto piece : pieces) count += std::ssize(piece);
  if (count < least) return 0;

  // Each key gets about eight counters, up to the 2^19 that a core's cache holds.
  const int bits = std::min(ceil_log2(6 * count), 19);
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
  // A contender makes a hit by its last copy at the latest, so a few hits name all of them.
  std::array<Key, 16> hitters = {};
  const auto raise = [&](Key key) {
    std::uint8_t& counter = counter_of(key);
    const int raised = counter + 1;
    counter = static_cast<std::uint8_t>(raised);
    if (raised >= full) [[unlikely]] {
      counter = full;
      hitters[hits++ % hitters.size()] = key;
    }
  };
  for (std::size_t i = 0; i < pieces.size() && hits < too_many; ++i) {
    constexpr std::size_t kLine = 64 / sizeof(Key);
    // Pieces are too short and too far apart for the hardware to foresee.
    const Key* next = pieces[std::min(i + 1, pieces.size() - 1)].data();
    std::span<const Key> rest = pieces[i];
    for (std::int64_t ahead = 0; rest.size() >= kLine; rest = rest.subspan(kLine), ahead += 64) {
      prefetch_ahead(next, ahead);
#pragma GCC unroll 16
      for (std::size_t j = 0; j < kLine; ++j) raise(rest[j]);
    }
    for (const Key key : rest) raise(key);
  }
  if (hits == 0) return 0;
  if (hits < too_many && hits <= std::ssize(hitters))
    return collect_copies(pieces, std::span(hitters).first(hits), counting, buffer.keys());

  Key* kept = buffer.keys();
  for (const auto piece : pieces) {
    kept = hits < too_many ? std::copy_if(piece.begin(), piece.end(), kept,
                                          [&](Key key) { return counter_of(key) == full; })
                           : std::copy(piece.begin(), piece.end(), kept);
  }
  return kept - buffer.keys();
}

}  // namespace samebits
