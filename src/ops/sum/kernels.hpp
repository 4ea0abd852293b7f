#pragma once

#include <cstdint>

#include "cpu/isa.hpp"
#include "ops/sum/statistic.h"

namespace samebits {

/// The type that kernels read. Other elements are first widened to one of these, exactly.
enum class Work : std::uint8_t { float32, float64, integer };

constexpr int size_of(Work work) { return work == Work::float32 ? 4 : 8; }

enum class Summand : std::uint8_t { plain, square, product };

/// `lines` lines of `width` consecutive elements, in x and, for products, in y.
struct Block {
  const void* x;
  std::int64_t x_stride;
  const void* y;
  std::int64_t y_stride;
  std::int64_t lines;
  std::int64_t width;
  /// Whether the whole array may lie in the last cache, where prefetching only takes time.
  bool is_small = false;
};

/// An array of balls, field by field. Wrapping integer sums keep their bits in `hi`.
struct Balls {
  double* hi;
  double* lo;
  double* error;

  [[nodiscard]] Balls from(std::int64_t i) const { return {hi + i, lo + i, error + i}; }
  [[nodiscard]] SbBall get(std::int64_t i) const { return {hi[i], lo[i], error[i]}; }
  void set(std::int64_t i, const SbBall& ball) const {
    hi[i] = ball.hi;
    lo[i] = ball.lo;
    error[i] = ball.error;
  }
};

/// The largest block, and the most balls, that kernels are given at once.
inline constexpr std::int64_t kLongestRun = 2048;
inline constexpr std::int64_t kMostLines = 256;
inline constexpr std::int64_t kMostBalls = 1024;

/// Calls `visit(begin, width)` on blocks of a run. A short rest joins the block before it.
template <class Visit>
void for_each_long_run(std::int64_t length, const Visit& visit) {
  for (std::int64_t begin = 0, width = 0; begin < length; begin += width) {
    width = length - begin < 2 * kLongestRun ? length - begin : kLongestRun;
    visit(begin, width);
  }
}

/// Adds to the balls, or replaces them if `fresh`.
using Adder = void (*)(const Block&, Balls, bool fresh);

struct Adders {
  /// One ball per line.
  Adder runs;
  /// One ball per column.
  Adder columns;
};

/// The fast path.
struct EstimateKernels {
  Adders (*adders)(Work, Summand);
  void (*widen)(const void* from, SbType, std::int64_t count, void* to, Work);
  /// Replaces `sums[0]` by the statistic, from the sums that sb_estimate takes.
  void (*estimate)(const SbReduction&, const Balls* sums, std::int64_t count);
  /// Writes the results that settle to `out`, lists the others in `refused`, and counts those.
  std::int64_t (*settle)(Balls, std::int64_t count, SbType, void* out, std::int32_t* refused);
  /// Ball i becomes `before` plus elements 0 to i, for up to kMostLines elements.
  void (*prefixes)(const void* x, Work, std::int64_t count, SbBall before, Balls);
  /// The prefix sums of `rows` rows that lie end to end, if plain doubles provably hold them.
  bool (*scan_short_rows)(const float* x, std::int64_t rows, std::int64_t length, float* out);
  /// Writes what `prefixes` and `settle` would, in the work type, and moves `before` on. Returns
  /// false, with `before` as it was, if that takes balls. Sums of 16-bit floats may be rounded
  /// `to_odd`, to be narrowed later. May be null.
  bool (*scan)(const void* x, Work, std::int64_t count, SbBall& before, void* out,
               bool to_odd) = nullptr;
  /// `Adders::runs` for 16-bit floats that have not been widened. May be null.
  Adder (*runs_of_halves)(SbType, Summand) = nullptr;
  /// `Adders::runs` for floats and for their squares in one pass. A line must fill a vector. May be
  /// null.
  void (*moments)(const Block&, Balls sums, Balls squares, bool fresh) = nullptr;
};

/// The fall-back: any number of floating elements, or of their products, into a sum of exact.h.
struct ExactKernels {
  void (*add_floats)(std::int64_t* sum, SbScale, const float* x, std::int64_t count);
  void (*add_doubles)(std::int64_t* sum, SbScale, const double* x, std::int64_t count);
  /// Exact products as doubles: `count` of them, or for float64 factors `count` more with what
  /// rounding left. Returns false if one over- or underflows.
  bool (*multiply)(const void* x, const void* y, Work, std::int64_t count, bool negate,
                   double* products);
};

// Specialised in sum_portable.cpp, estimate_simd.cpp and exact_simd.cpp.
template <Isa kIsa>
EstimateKernels estimate_kernels();
template <Isa kIsa>
ExactKernels exact_kernels();

}  // namespace samebits
