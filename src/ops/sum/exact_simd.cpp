// Exact sums at about the speed of memory: blocks are reduced to a few doubles with no rounding,
// and only those go into the fixed-point accumulator.

#include <algorithm>
#include <optional>
#include <utility>

#include "core/arithmetic.hpp"
#include "ops/sum/lanes_simd.hpp"
#include "ops/sum/plain_loops.hpp"
#include "ops/sum/split_sum_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

constexpr int kBlockBits = 11;
constexpr std::int64_t kBlock = 1 << kBlockBits;
constexpr std::int64_t kPair = 2 * kLanes<Doubles>;
constexpr int kBitsPerLevel = 51 - kBlockBits;

/// Peels the terms from the top down. A level's sum starts at a bias so large that adding a term
/// rounds it to one fixed bit; what is rounded off is recovered exactly and goes to the next level.
/// The last level needs no bias, as what reaches it is short enough to add exactly. Meanwhile the
/// range of the next block is taken, so that memory never waits.
template <int kLevels>
HWY_NOINLINE ExponentRange peel(std::int64_t* sum, SbScale scale, const double* x,
                                std::int64_t count, int bias_field, const double* next) {
  const Doubles d;
  DoubleVector biases[kLevels];
  DoubleVector levels[2][kLevels];
  for (int level = 0; level < kLevels; ++level) {
    const auto field = static_cast<std::uint64_t>(bias_field - level * kBitsPerLevel);
    biases[level] =
        hn::Set(d, level + 1 < kLevels ? sb_double(field << 52 | std::uint64_t{1} << 51) : -0.0);
    levels[0][level] = levels[1][level] = biases[level];
  }
  ExponentRange range;
  for (std::int64_t i = 0; i < count; i += kPair) {
#pragma GCC unroll 2
    for (int copy = 0; copy < 2; ++copy) {
      range.add(load_streaming(d, next, i + copy * kLanes<Doubles>));
      DoubleVector rest = hn::LoadU(d, x + i + copy * kLanes<Doubles>);
#pragma GCC unroll 4
      for (int level = 0; level < kLevels; ++level) {
        const DoubleVector before = levels[copy][level];
        levels[copy][level] = hn::Add(before, rest);
        rest = subtract_by_fma(rest, subtract_by_fma(levels[copy][level], before));
      }
    }
  }
  for (int level = 0; level < kLevels; ++level) {
    const DoubleVector bias = level + 1 < kLevels ? biases[level] : hn::Zero(d);
    sb_add_double(
        sum, scale,
        sum_of_lanes(hn::Add(hn::Sub(levels[0][level], bias), hn::Sub(levels[1][level], bias))));
  }
  return range;
}

HWY_INLINE ExponentRange range_of(const double* x, std::int64_t count) {
  ExponentRange range;
  for (std::int64_t i = 0; i < count; i += kLanes<Doubles>) range.add(hn::LoadU(Doubles(), x + i));
  return range;
}

void peel_doubles(std::int64_t* sum, SbScale scale, const double* x, std::int64_t count) {
  const std::int64_t whole = count / kPair * kPair;
  ExponentRange range = range_of(x, std::min(kBlock, whole));
  for (std::int64_t begin = 0; begin < whole; begin += kBlock) {
    const std::int64_t size = std::min(kBlock, whole - begin);
    // Near the end this overlaps the block itself, and a wider range does no harm.
    const double* next = x + std::min(begin + size, whole - size);
    // A block's sum stays under a quarter of its bias, and the last level spans at most 53 bits.
    const int bias_field = range.largest() + kBlockBits + 3;
    const int span = range.largest() - range.least() + kBlockBits;
    if (bias_field > 2046 || span > 4 * kBitsPerLevel) {
      portable::add_doubles(sum, scale, x + begin, size);
      range = range_of(next, size);
      continue;
    }
    constexpr decltype(&peel<1>) kPeels[] = {peel<1>, peel<2>, peel<3>, peel<4>, peel<5>};
    range = kPeels[ceil_div(std::max(span, 0), kBitsPerLevel)](sum, scale, x + begin, size,
                                                               bias_field, next);
  }
  portable::add_doubles(sum, scale, x + whole, count - whole);
}

/// Wide data tends to stay wide, so a block that does not split has the next few peeled too.
void add_doubles(std::int64_t* sum, SbScale scale, const double* x, std::int64_t count) {
  for (std::int64_t size = 0; count > 0; x += size, count -= size) {
    size = std::min(count, kBlock);
    if (const auto ball = size >= kShortestSplitSum ? split_sum(x, size) : std::nullopt) {
      sb_add_double(sum, scale, ball->hi);
      sb_add_double(sum, scale, ball->lo);
    } else {
      size = std::min(count, 32 * kBlock);
      peel_doubles(sum, scale, x, size);
    }
  }
}

/// Each lane's double sum of a block is usually provably exact; those sums are then added as
/// doubles. A block with too wide a range goes into bins instead.
void add_some_floats(std::int64_t* sum, SbScale scale, const float* x, std::int64_t count) {
  constexpr std::int64_t kDepth = 128;
  constexpr std::int64_t kMostPartials = 512;
  const Doubles d;
  const std::int64_t whole = count / kLanes<Floats> * kLanes<Floats>;
  double partials[kMostPartials];
  std::int64_t partial_count = 0;
  std::optional<portable::FloatBins> bins;
  int failures = 0;
  for (std::int64_t begin = 0, end = 0; begin < whole; begin = end) {
    end = std::min(begin + kDepth * kLanes<Floats>, whole);
    LaneSums<float, Summand::plain> sums;
#pragma GCC unroll 2
    for (std::int64_t i = begin; i < end; i += kLanes<Floats>)
      sums.add(load_once(Floats(), x, i), hn::Zero(Floats()));
    const BallVector<> lower = sums.ball(0, kDepth);
    const BallVector<> upper = sums.ball(1, kDepth);
    if (!hn::AllTrue(d, hn::Eq(hn::Add(lower.error, upper.error), hn::Zero(d)))) {
      // Wide data tends to stay wide, so each failure in a row skips more attempts.
      end = std::min(begin + (kDepth * kLanes<Floats> << std::min(failures++, 4)), whole);
      (bins ? *bins : bins.emplace()).add(x + begin, end - begin);
      continue;
    }
    failures = 0;
    if (partial_count == kMostPartials)
      add_doubles(sum, scale, partials, std::exchange(partial_count, 0));
    hn::StoreU(lower.hi, d, partials + partial_count);
    hn::StoreU(upper.hi, d, partials + partial_count + kLanes<Doubles>);
    partial_count += kPair;
  }
  if (partial_count > 0) add_doubles(sum, scale, partials, partial_count);
  if (bins) bins->drain_into(sum, scale);
  portable::add_floats(sum, scale, x + whole, count - whole);
}

void add_floats(std::int64_t* sum, SbScale scale, const float* x, std::int64_t count) {
  constexpr std::int64_t kMost = portable::FloatBins::kMostTerms;
  for (std::int64_t begin = 0; begin < count; begin += kMost)
    add_some_floats(sum, scale, x + begin, std::min(kMost, count - begin));
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
ExactKernels exact_kernels<simd::kIsa>() {
  return {simd::add_floats, simd::add_doubles, simd::kVectorised<portable::multiply>};
}

}  // namespace samebits
