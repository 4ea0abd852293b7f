#pragma once

// The exact sum of a run of doubles in one pass, by a guess at their size that is checked after.

#include <bit>
#include <optional>

#include "ops/sum/lanes_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

inline constexpr std::int64_t kShortestSplitSum = 256;

/// Each lane starts at a bias, so that adding a term rounds it to one fixed bit. What is rounded
/// off is added apart. Nothing if the terms' range lets either sum round.
inline std::optional<SbBall> split_sum(const double* x, std::int64_t count) {
  constexpr std::int64_t kCopies = 4;
  constexpr std::int64_t kStep = kCopies * kLanes<Doubles>;
  const Doubles d;
  ExponentRange range;
  for (std::int64_t i = 0; i < 16; i += kLanes<Doubles>) range.add(load(d, x, i));
  // No term may reach `ceiling`, so that no sum of them reaches half of `power`.
  const double ceiling = 32 * range.largest_power();
  const auto room = static_cast<double>(std::bit_ceil<std::uint64_t>(count));
  const double power = 2 * room * ceiling;
  if (!(power > 0x1p-900 && power < 0x1p900)) return std::nullopt;
  const auto bias = hn::Set(d, 1.5 * power);
  DoubleVector tops[kCopies] = {bias, bias, bias, bias};
  DoubleVector rests[kCopies] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  const auto add = [&](int copy, DoubleVector term) HWY_ATTR {
    range.add(term);
    const DoubleVector before = tops[copy];
    tops[copy] = hn::Add(before, term);
    rests[copy] = hn::Add(rests[copy], subtract_by_fma(term, subtract_by_fma(tops[copy], before)));
  };
  std::int64_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    SB_UNROLLED
    for (int copy = 0; copy < kCopies; ++copy)
      add(copy, load_once(d, x, i + copy * kLanes<Doubles>));
  }
  for (; i < count; i += kLanes<Doubles>) {
    // The last vector overlaps the one before it.
    const std::int64_t first = std::min(i, count - kLanes<Doubles>);
    add(0, hn::IfThenZeroElse(hn::FirstN(d, i - first), load(d, x, first)));
  }
  // The rests come to at most room * 2^-53 of `power`, and are multiples of the least last place.
  if (!(range.largest_power() < ceiling) || range.least_power() < room * 0x1p-54 * power)
    return std::nullopt;
  for (DoubleVector& top : tops) top = hn::Sub(top, bias);
  return SbBall{sum_of_lanes(hn::Add(hn::Add(tops[0], tops[1]), hn::Add(tops[2], tops[3]))),
                sum_of_lanes(hn::Add(hn::Add(rests[0], rests[1]), hn::Add(rests[2], rests[3]))), 0};
}

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
