#pragma once

// The stages, on a tile.

#include "ops/fft/slots_simd.hpp"
#include "ops/fft/stages.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

/// With `kEach`, every lane has twiddles of its own.
template <class Real, bool kEach>
class Sweeper {
 public:
  static void run(Real* tile, std::int64_t points, std::span<const fft::TileSweep> sweeps,
                  const Real* twiddles, const Real* table) {
    if (sweeps.empty()) return;
    // A large tile goes block by block through all but its last sweep, to stay in the nearest
    // cache.
    constexpr std::int64_t kMostAtOnce = (16 << 10) / (S::kSize * sizeof(Real));
    const fft::TileSweep& last = sweeps.back();
    const std::int64_t whole = last.span * last.radix;
    const std::int64_t block =
        points <= kMostAtOnce ? points : std::max<std::int64_t>(kMostAtOnce / whole, 1) * whole;
    for (std::int64_t first = 0; first < points; first += block) {
      const std::int64_t count = std::min(block, points - first);
      run(tile + first * S::kSize, count, sweeps.first(sweeps.size() - 1), twiddles, table);
      sweep(last, tile + first * S::kSize, count, twiddles + last.twiddles, table + last.roots);
    }
  }

 private:
  using S = Slots<Real>;
  using Slot = typename S::Slot;
  static constexpr std::int64_t kTwiddleSize = kEach ? S::kSize : 2;

  static void sweep(const fft::TileSweep& of, Real* tile, std::int64_t points, const Real* twiddles,
                    const Real* roots) {
    if constexpr (!kEach) {
      if (of.opening && of.radix == 2) return doublings<2, true>(tile, points, 1, twiddles);
      if (of.opening && of.radix == 4) return doublings<4, true>(tile, points, 1, twiddles);
      if (of.opening && of.radix == 8) return doublings<8, true>(tile, points, 1, twiddles);
    }
    switch (of.radix) {
      case 2:
        return doublings<2, false>(tile, points, of.span, twiddles);
      case 4:
        return doublings<4, false>(tile, points, of.span, twiddles);
      case 8:
        return doublings<8, false>(tile, points, of.span, twiddles);
      case 3:
        return odd_stage<3>(of, tile, points, twiddles, roots);
      case 5:
        return odd_stage<5>(of, tile, points, twiddles, roots);
      case 7:
        return odd_stage<7>(of, tile, points, twiddles, roots);
      default:
        return odd_stage<0>(of, tile, points, twiddles, roots);
    }
  }

  static HWY_INLINE Slot twiddle(const Real* twiddles, std::int64_t index) {
    const Real* at = twiddles + index * kTwiddleSize;
    if constexpr (!kEach) return S::repeat(at);
    S::prefetch(at, 2048);
    return S::read(at);
  }

  template <int kRadix, bool kOpening>
  static HWY_NOINLINE void doublings(Real* tile, std::int64_t points, std::int64_t span,
                                     const Real* twiddles) {
    const std::int64_t gap = kOpening ? S::kSize : span * S::kSize;
    for (std::int64_t k = 0; k < span; ++k) {
      Slot w[kRadix / 2] = {};
      SB_UNROLLED
      for (int i = 0; i < kRadix / 2; ++i) w[i] = twiddle(twiddles, k * (kRadix / 2) + i);
      for (Real* at = tile + k * S::kSize; at < tile + points * S::kSize; at += kRadix * gap) {
        Slot x[kRadix] = {};
        SB_UNROLLED
        for (int i = 0; i < kRadix; ++i) x[i] = S::read(at + i * gap);
        sb_doublings(x, w, kRadix, kOpening);
        SB_UNROLLED
        for (int i = 0; i < kRadix; ++i) S::write(x[i], at + i * gap);
      }
    }
  }

  /// A `kRadix` of 0 stands for any.
  template <int kRadix>
  static HWY_NOINLINE void odd_stage(const fft::TileSweep& of, Real* tile, std::int64_t points,
                                     const Real* twiddles, const Real* roots) {
    const int radix = kRadix != 0 ? kRadix : of.radix;
    const std::int64_t span = of.span;
    const std::int64_t gap = span * S::kSize;
    const bool opening = of.opening;
    constexpr int kPairs = (kRadix != 0 ? kRadix : fft::kLargestRadix) / 2;
    Slot sums[kPairs] = {};
    Slot differences[kPairs] = {};
    for (std::int64_t k = 0; k < span; ++k) {
      for (Real* at = tile + k * S::kSize; at < tile + points * S::kSize; at += radix * gap) {
        const Slot first = S::read(at);
        Slot total = first;
        _Pragma("GCC unroll 3") for (int j = 1; 2 * j < radix; ++j) {
          Slot low = S::read(at + j * gap);
          Slot high = S::read(at + (radix - j) * gap);
          if (!opening) {
            low = sb_times(twiddle(twiddles, k * (radix - 1) + j - 1), low);
            high = sb_times(twiddle(twiddles, k * (radix - 1) + radix - j - 1), high);
          }
          sums[j - 1] = sb_plus(low, high);
          differences[j - 1] = sb_minus(low, high);
          total = sb_plus(total, sums[j - 1]);
        }
        S::write(total, at);
        _Pragma("GCC unroll 3") for (int q = 1; 2 * q < radix; ++q) {
          Slot even = first;
          Slot odd = {hn::Zero(typename S::D()), hn::Zero(typename S::D())};
          int turn = 0;
          _Pragma("GCC unroll 3") for (int j = 1; 2 * j < radix; ++j) {
            turn = turn + q < radix ? turn + q : turn + q - radix;
            const Slot w = S::repeat(roots + std::int64_t{2} * turn);
            even = sb_plus_scaled(even, w.re, sums[j - 1]);
            odd = sb_plus_scaled(odd, w.im, differences[j - 1]);
          }
          S::write(sb_plus_i(even, odd), at + q * gap);
          S::write(sb_minus_i(even, odd), at + (radix - q) * gap);
        }
      }
    }
  }
};

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
