#pragma once

// The CPU works on tiles. A tile has a slot for each point, which is a vector of real parts and
// then one of imaginary parts. Each lane is a transform of its own, so butterflies need no
// shuffles.

#include <array>
#include <cstdint>
#include <span>

#include "ops/fft/backends.hpp"

namespace samebits::fft {

inline constexpr int kMostLanes = 16;

/// Where a tile lies in a batch of lines. Its point p in lane l is point `first + p * per_point +
/// l * per_lane` of a line, and lies `p * per_point` steps after `starts[l]`.
template <class Real>
struct Panel {
  const SbLines* lines;
  std::array<Real*, kMostLanes> starts;
  std::int64_t points, first, per_point, per_lane;
};

/// A `Sweep` within a tile.
struct TileSweep {
  int radix;
  /// The span is counted in slots.
  std::int64_t span;
  /// Whether it starts the graph.
  bool opening;
  /// Into the twiddles of the tile, and, for an odd radix, into the table with its roots.
  std::int64_t twiddles, roots;
};

template <class Real>
struct FftKernels {
  int lanes;
  /// Point p goes to slot `slots[p]`.
  void (*load)(const Panel<Real>& from, const std::int32_t* slots, Real* tile);
  void (*store)(const Real* tile, Real scale, const Panel<Real>& to);
  /// Lane l of `lanes` slots at `from` becomes slot `slots[l]` of `to`.
  void (*transpose)(const Real* from, const std::int32_t* slots, Real* to);
  /// In `sweep_alike` a twiddle is one complex number for all lanes. In `sweep_each` it is a slot.
  using Sweeps = void (*)(Real* tile, std::int64_t points, std::span<const TileSweep> sweeps,
                          const Real* twiddles, const Real* table);
  Sweeps sweep_alike, sweep_each;
  /// Multiplies each slot by its own complex number.
  void (*weigh)(Real* tile, std::int64_t points, const Real* weights);
  /// Points [begin, end) of one line.
  void (*step)(const StepTask& task, std::int64_t line, std::int64_t begin, std::int64_t end);
};

/// Specialised in fft_simd.cpp.
template <Isa kIsa, class Real>
const FftKernels<Real>& fft_kernels();

}  // namespace samebits::fft
