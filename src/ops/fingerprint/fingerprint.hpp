#pragma once

// What a trace keeps of a tensor. docs/torch/traces.md defines it.

#include <array>
#include <cstdint>

#include "samebits/tensor.hpp"

namespace samebits {

inline constexpr int kProjections = 4;

/// Elements that are not finite count as zeros. The last digits depend on the layout.
struct Statistics {
  double mean = 0;
  double rms = 0;
  double largest = 0;
  double non_finite = 0;
  /// Sums with pseudo-random signs, over the root of the count. Their differences between two
  /// tensors have the rms of the elements' differences, so they measure what a mean would cancel.
  std::array<double, kProjections> projections = {};
};

struct Fingerprint {
  std::uint64_t hash = 0;
  Statistics statistics;
};

/// The hash is a sum of each element's bits times a key for its index in C order, so memory can be
/// read in any order. All NaNs count as one. `x` is on the host, and neither complex nor of a
/// storage type. Its elements lie `misalignment` bytes later than it says. `device` chooses the
/// instruction set.
Fingerprint fingerprint(const View& x, int misalignment, bool with_statistics, Device device = {});

/// Estimates the rms of two tensors' differences over the larger rms. It is at most 1, which it is
/// also if they have other numbers of NaNs and infinities.
double estimated_distance(const Statistics& a, const Statistics& b);

}  // namespace samebits
