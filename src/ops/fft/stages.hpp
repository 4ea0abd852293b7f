#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/fft/roots.hpp"

namespace samebits::fft {

/// A length with a larger prime factor goes through Bluestein's convolution.
inline constexpr int kLargestRadix = 127;

/// The radices of the direct graph: the prime factors, ascending. A large factor is left out.
std::vector<int> stages_of(std::int64_t length);

std::int64_t product_of(std::span<const int> radices);

inline bool has_direct_graph(std::int64_t length) {
  return product_of(stages_of(length)) == length;
}

/// Stages that a kernel does in registers: one of odd radix, or up to three of radix 2. How stages
/// are grouped into sweeps, and sweeps into passes, changes no bit.
struct Sweep {
  int radix;
  /// The length of the transforms that it combines.
  std::int64_t span;

  [[nodiscard]] int twiddle_count() const { return radix % 2 == 0 ? radix / 2 : radix - 1; }
};

/// Groups consecutive stages into sweeps. They start from transforms of length `span`.
std::vector<Sweep> sweeps_of(std::span<const int> stages, std::int64_t span);

/// Twiddle number `which` at point k < span, as an index into the roots of the whole `length`.
inline std::int64_t twiddle_of(const Sweep& sweep, int which, std::int64_t k, std::int64_t length) {
  if (sweep.radix % 2 != 0) return (which + 1) * k * (length / (sweep.span * sweep.radix));
  const int growth = which == 0 ? 2 : which == 1 ? 4 : 8;
  return (which == 3 ? k + sweep.span : k) * (length / (sweep.span * growth));
}

}  // namespace samebits::fft
