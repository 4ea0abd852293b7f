#pragma once

// Where a block's own sums are exact in any order, its prefixes can be formed side by side.

#include "ops/sum/lanes_simd.hpp"
#include "ops/sum/plain_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

/// The power of two at or under a normal magnitude.
inline double power_under(double x) { return sb_double(sb_double_bits(x) >> 52 << 52); }

/// Lane i becomes the sum of lanes 0 to i.
template <int kShift = 1>
HWY_INLINE DoubleVector scan_lanes(DoubleVector x) {
  if constexpr (kShift >= kLanes<Doubles>) {
    return x;
  } else {
    const hn::RebindToSigned<Doubles> lanes;
    const auto source = hn::And(hn::Iota(lanes, -kShift), hn::Set(lanes, kLanes<Doubles> - 1));
    const auto shifted = hn::TableLookupLanes(x, hn::IndicesFromVec(Doubles(), source));
    return scan_lanes<2 * kShift>(
        hn::IfThenElse(hn::FirstN(Doubles(), kShift), x, hn::Add(x, shifted)));
  }
}

/// Returns `running` plus the prefixes of `x`, and adds all of `x` to each lane of `running`.
HWY_INLINE DoubleVector scan_onto(DoubleVector& running, DoubleVector x) {
  const auto last_lane =
      hn::IndicesFromVec(Doubles(), hn::Set(hn::RebindToSigned<Doubles>(), kLanes<Doubles> - 1));
  const auto scanned = scan_lanes(x);
  const auto prefixes = hn::Add(running, scanned);
  running = hn::Add(running, hn::TableLookupLanes(scanned, last_lane));
  return prefixes;
}

/// Both return false, having done nothing, if the range of the terms is too wide.
inline bool exact_prefixes(const float* x, std::int64_t count, SbBall before, Balls balls) {
  FloatRange range;
  for (std::int64_t i = 0; i < count; i += kLanes<Floats>)
    range.add(load_streaming(Floats(), x, i));
  if (range.total_error(static_cast<double>(count)) != 0) return false;
  const Doubles d;
  const auto start = BallVector<>::all(before);
  auto running = hn::Set(d, -0.0);
  for (std::int64_t i = 0; i < count; i += kLanes<Doubles>) {
    const auto terms = hn::PromoteTo(d, hn::LoadU(hn::Half<Floats>(), x + i));
    hn::StoreU(scan_onto(running, terms), d, balls.hi + i);
  }
  // Two short loops overlap their steps better than one long one.
  for (std::int64_t i = 0; i < count; i += kLanes<Doubles>) {
    BallVector<> ball = start;
    const auto rest = two_sum(ball.hi, hn::LoadU(d, balls.hi + i));
    if (before.lo == 0) {
      ball.lo = rest;
    } else {
      ball.add_low(rest);
    }
    ball.store(balls, i);
  }
  return true;
}

/// With the largest term below 2^(e + 1), a bias of 2^(e + 10) cuts each into a multiple of
/// 2^(e - 43) and a rest no larger. 256 of the former add exactly. So do the rests, which stay
/// within 2^(e - 35), if the least term is at least 2^(e - 35) and so has an ulp of at least 2^(e -
/// 87).
inline bool exact_prefixes(const double* x, std::int64_t count, SbBall before, Balls balls) {
  static_assert(kMostLines <= 256);
  const Doubles d;
  const hn::RebindToUnsigned<Doubles> bits;
  auto most = hn::Zero(bits);
  auto least = hn::Not(most);
  for (std::int64_t i = 0; i < count; i += kLanes<Doubles>) {
    const auto magnitude = hn::BitCast(bits, hn::Abs(load_streaming(d, x, i)));
    most = hn::Max(most, magnitude);
    least = hn::Min(least, hn::Sub(magnitude, hn::Set(bits, 1)));  // Zero wraps to the top.
  }
  const std::uint64_t largest = largest_lane(bits, most);
  const double power = power_under(sb_double(largest));
  const bool moderate = largest == 0 || (power > 0x1p-900 && power < 0x1p900);
  if (!moderate || sb_double(smallest_lane(bits, least) + 1) < 0x1p-35 * power) return false;
  const auto bias = hn::Set(d, 0x1p10 * power);
  const auto start = BallVector<>::all(before);
  auto tops = hn::Set(d, -0.0);
  auto rests = hn::Zero(d);
  for (std::int64_t i = 0; i < count; i += kLanes<Doubles>) {
    const auto term = hn::LoadU(d, x + i);
    // The sign keeps a sum of negative zeros negative.
    const auto top = hn::CopySign(hn::Sub(hn::Add(bias, term), bias), term);
    hn::StoreU(scan_onto(tops, top), d, balls.hi + i);
    hn::StoreU(scan_onto(rests, hn::Sub(term, top)), d, balls.lo + i);
  }
  for (std::int64_t i = 0; i < count; i += kLanes<Doubles>) {
    BallVector<> ball = start;
    ball.add_low(hn::LoadU(d, balls.lo + i));
    ball.add(hn::LoadU(d, balls.hi + i));
    ball.store(balls, i);
  }
  return true;
}

inline void prefixes(const void* elements, Work work, std::int64_t count, SbBall before,
                     Balls balls) {
  const std::int64_t whole = work == Work::integer ? 0 : count / kLanes<Floats> * kLanes<Floats>;
  const bool done =
      whole > 0 &&
      (work == Work::float32
           ? exact_prefixes(static_cast<const float*>(elements), whole, before, balls)
           : exact_prefixes(static_cast<const double*>(elements), whole, before, balls));
  if (!done) return portable::prefixes(elements, work, count, before, balls);
  portable::prefixes(static_cast<const std::byte*>(elements) + whole * size_of(work), work,
                     count - whole, balls.get(whole - 1), balls.from(whole));
}

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
