#pragma once

// The loops that a tape needs beside those of the elementwise engine and the sums.

#include <array>
#include <cmath>

#include "core/visit.hpp"
#include "cpu/isa.hpp"

namespace samebits::graph {

/// No vector is longer.
inline constexpr std::int64_t kShortestVectorRow = 16;

/// Rows that are `step` bytes apart.
struct RowsAt {
  std::byte* first = nullptr;
  std::int64_t step = 0;

  [[nodiscard]] std::byte* row(std::int64_t number) const { return first + number * step; }
};

inline constexpr int kMostTileOperands = 5;

// The last steps of the norms, each as one operation of a tile. A row has one centre and one scale.

/// fma((x - centre) * scale, weight, bias), of x, the weight, the bias, the centre and the scale.
inline constexpr int kNormalise = -1;
/// x * scale * weight, of x, the weight and the scale.
inline constexpr int kRescale = -2;

/// `out` is apart from each operand, or is that very operand.
struct TileRun {
  std::array<RowsAt, kMostTileOperands> operands;
  RowsAt out;
  std::int64_t rows;
  std::int64_t width;
};

using TileLoop = void (*)(const TileRun&);

struct TapeKernels {
  /// Bit i of `uniform` says that operand i has one number for each row. Null if no such loop is
  /// built.
  TileLoop (*arithmetic)(int operation, DType type, unsigned uniform);
  /// Writes the first largest element of each row of the first operand. Rows must fill a vector.
  TileLoop (*largest)(DType type);
};

/// Specialised in tape_portable.cpp and tape_simd.cpp.
template <Isa kIsa>
TapeKernels tape_kernels();

/// A NaN is larger than any number, and the zeros are equal.
template <class T>
T first_largest(const void* row, std::int64_t length) {
  T best = load_as<T>(row, 0);
  for (std::int64_t i = 1; i < length && !std::isnan(best); ++i) {
    if (!(load_as<T>(row, i) <= best)) best = load_as<T>(row, i);
  }
  return best;
}

}  // namespace samebits::graph
