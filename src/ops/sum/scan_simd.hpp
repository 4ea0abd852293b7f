#pragma once

// Prefix sums in one step, where the sum so far and a block's terms fit one or two doubles.

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/sum/prefixes_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

/// Whether x is a whole multiple of a power of two that is at least 2^-51 of it.
inline bool is_multiple(double x, double unit) {
  const double bias = 0x1.8p52 * unit;
  return (x + bias) - bias == x;
}

/// Calls `scanner.step(x, out)` on each vector's worth, with -0 after the last term.
template <class T, class Scanner>
HWY_INLINE void scan_all(Scanner& scanner, const T* x, std::int64_t count, T* out) {
  const std::int64_t whole = count / kLanes<Doubles> * kLanes<Doubles>;
  std::array<T, kLanes<Doubles>> rest = {};
  for (std::int64_t i = 0; i < kLanes<Doubles>; ++i)
    rest[i] = whole + i < count ? x[whole + i] : T{-0.0};
  for (std::int64_t i = 0; i < whole; i += kLanes<Doubles>) {
    prefetch_ahead(out + i, 4096);
    scanner.step(x + i, out + i);
  }
  if (whole == count) return;
  scanner.step(rest.data(), rest.data());
  std::copy_n(rest.data(), count - whole, out + whole);
}

/// How a double becomes a float: it is exact, and rounded to nearest or to odd, or has a margin.
enum class Demotion : std::uint8_t { nearest, odd, checked };

/// The prefixes of the block itself are exact.
template <Demotion kDemotion>
struct FloatScanner {
  using Narrow = hn::Half<Floats>;

  HWY_INLINE void step(const float* x, float* out) {
    auto sum = hn::Add(start, scan_onto(running, hn::PromoteTo(Doubles(), load(Narrow(), x))));
    if constexpr (kDemotion == Demotion::odd) {
      const hn::RebindToUnsigned<Doubles> d;
      const auto cut = hn::Set(d, (1 << 29) - 1);
      const auto bits = hn::BitCast(d, sum);
      sum = hn::BitCast(Doubles(), hn::AndNot(cut, hn::Or(bits, hn::Add(hn::And(bits, cut), cut))));
    }
    if constexpr (kDemotion == Demotion::checked) {
      doubts = hn::Or(doubts, hn::Xor(hn::DemoteTo(Narrow(), hn::Sub(sum, margin)),
                                      hn::DemoteTo(Narrow(), hn::Add(sum, margin))));
    }
    hn::StoreU(hn::DemoteTo(Narrow(), sum), Narrow(), out);
  }

  DoubleVector start;
  DoubleVector margin;
  DoubleVector running;
  hn::Vec<Narrow> doubts;
};

template <Demotion kDemotion>
HWY_INLINE bool scan_floats(const float* x, std::int64_t count, double margin, SbBall& before,
                            float* out) {
  const Doubles d;
  const hn::RebindToSigned<hn::Half<Floats>> bits;
  FloatScanner<kDemotion> scanner{hn::Set(d, before.hi), hn::Set(d, margin), hn::Set(d, -0.0),
                                  hn::Zero(hn::Half<Floats>())};
  scan_all(scanner, x, count, out);
  if (!hn::AllTrue(bits, hn::Eq(hn::BitCast(bits, scanner.doubts), hn::Zero(bits)))) return false;
  sb_ball_add(&before, hn::GetLane(scanner.running));
  return true;
}

inline bool scan_block(const float* x, std::int64_t count, SbBall& before, float* out,
                       bool to_odd) {
  FloatRange range;
  for (std::int64_t i = 0; i < count; i += kLanes<Floats>)
    range.add(load_streaming(Floats(), x, std::min(i, count - kLanes<Floats>)));
  const auto terms = static_cast<double>(count);
  const double slack = sb_abs(before.lo) + 2 * before.error;
  const double reach = sb_abs(before.hi) + terms * range.largest();
  if (!sb_is_finite(reach + slack) || range.total_error(terms) != 0) return false;
  // Multiples of this add exactly within the reach, and terms are multiples of their last place.
  const double unit = 0x1p-50 * power_under(reach);
  if (slack == 0 && is_multiple(before.hi, unit) &&
      (range.largest() == 0 || 0x1p-23 * range.least() >= unit)) {
    return to_odd ? scan_floats<Demotion::odd>(x, count, 0, before, out)
                  : scan_floats<Demotion::nearest>(x, count, 0, before, out);
  }
  return !to_odd &&
         scan_floats<Demotion::checked>(x, count, 2 * slack + 0x1p-51 * reach, before, out);
}

/// The bias cuts each term into a top and an excess. Both add exactly, so that their difference is
/// the prefix, rounded once. The signs keep a sum of negative zeros negative.
struct DoubleScanner {
  HWY_INLINE void step(const double* x, double* out) {
    const auto term = load(Doubles(), x);
    const auto top = hn::CopySign(hn::Sub(hn::Add(bias, term), bias), term);
    hn::StoreU(hn::Sub(scan_onto(tops, top), scan_onto(excesses, hn::Sub(top, term))), Doubles(),
               out);
  }

  DoubleVector bias;
  DoubleVector tops;
  DoubleVector excesses;
};

inline bool scan_block(const double* x, std::int64_t count, SbBall& before, double* out) {
  static_assert(kMostLines <= 256);
  const Doubles d;
  ExponentRange range;
  for (std::int64_t i = 0; i < count; i += kLanes<Doubles>)
    range.add(load_streaming(d, x, std::min(i, count - kLanes<Doubles>)));
  const SbBall start = sb_normalized(before);
  // Every prefix is under 2 * power, and tops are multiples of 2^-50 of it. The excesses then stay
  // under 2^-42 of it, where multiples of `unit` add exactly.
  const double power = power_under(sb_abs(start.hi) + 2 * kMostLines * range.largest_power());
  const double unit = 0x1p-93 * power;
  if (start.error != 0 || !(power > 0x1p-900 && power < 0x1p900) ||
      0x1p-52 * range.least_power() < unit) {
    return false;
  }
  const double bias = 6 * power;
  const double top = std::copysign((bias + start.hi) - bias, start.hi);
  if (!is_multiple(top - start.hi, unit) || !is_multiple(start.lo, unit)) return false;
  DoubleScanner scanner{hn::Set(d, bias), hn::Set(d, top), hn::Set(d, (top - start.hi) - start.lo)};
  scan_all(scanner, x, count, out);
  before = {hn::GetLane(scanner.tops), 0 - hn::GetLane(scanner.excesses), 0};
  return true;
}

inline bool scan(const void* x, Work work, std::int64_t count, SbBall& before, void* out,
                 bool to_odd) {
  if (count < kLanes<Floats>) return false;
  return work == Work::float32
             ? scan_block(static_cast<const float*>(x), count, before, static_cast<float*>(out),
                          to_odd)
             : scan_block(static_cast<const double*>(x), count, before, static_cast<double*>(out));
}

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
