#pragma once

// Sorts up to 16 vectors in registers. Position i of the sorted sequence is kept in lane i / rows
// of row i % rows, so that most comparisons of the bitonic merges are between whole vectors and
// need no shuffle. One transposition at the end restores memory order.

#include <array>
#include <cstddef>
#include <utility>

#include "cpu/simd.hpp"

namespace samebits {

struct Comparator {
  int low = 0;
  int high = 0;
};

struct Comparators {
  std::array<Comparator, 63> list = {};
  int count = 0;
};

/// Batcher's odd-even merge sort, for a power of two up to 16.
constexpr Comparators odd_even_network(int size) {
  Comparators network;
  for (int run = 1; run < size; run *= 2) {
    for (int gap = run; gap >= 1; gap /= 2) {
      for (int low = 0; low + gap < size; ++low) {
        const bool same_merge = low / (2 * run) == (low + gap) / (2 * run);
        if (same_merge && ((low & gap) != 0) == (gap != run))
          network.list[network.count++] = {low, low + gap};
      }
    }
  }
  return network;
}

}  // namespace samebits

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

template <class Key, int kRows>
class Network {
 public:
  /// Sorts `count` keys, no more than fit. `from` may be `to`; both are padded.
  static HWY_NOINLINE void sort(const Key* from, Key* to, std::int64_t count) {
    const D d;
    const V largest = hn::Set(d, hwy::LimitsMax<Key>());
    const V last = hn::Set(d, static_cast<Key>(count - 1));
    V rows[kRows];
    // The caller takes the smallest network that fits, so its first half is full.
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) {
      rows[row] = hn::LoadU(d, from + row * kWidth);
      if (row >= kRows / 2)
        rows[row] = hn::IfThenElse(hn::Gt(positions(row), last), largest, rows[row]);
    }
    sort_columns(rows, std::make_index_sequence<kColumnNetwork.count>());
    merge_columns<2>(rows);
    transpose<kRows>(rows);
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) {
      Key* place = to + row * kWidth;
      if (row >= kRows / 2)
        rows[row] = hn::IfThenElse(hn::Gt(positions(row), last), hn::LoadU(d, place), rows[row]);
      hn::StoreU(rows[row], d, place);
    }
  }

 private:
  using D = hn::ScalableTag<Key>;
  using V = hn::Vec<D>;
  static constexpr int kWidth = kLanes<D>;
  static constexpr Comparators kColumnNetwork = odd_even_network(kRows);

  /// A vector whose lane i is `(start + (i ^ flip)) & mask`, as a constant.
  template <int kStart, int kFlip, int kMask>
  static constexpr std::array<Key, kWidth> kPattern = [] {
    std::array<Key, kWidth> lanes = {};
    for (int i = 0; i < kWidth; ++i) lanes[i] = (kStart + (i ^ kFlip)) & kMask;
    return lanes;
  }();

  static HWY_INLINE V positions(int row) {
    return hn::Add(hn::LoadU(D(), kPattern<0, 0, -1>.data()), hn::Set(D(), row * kWidth));
  }

  /// Lane i takes lane i ^ kFlip.
  template <int kFlip>
  static HWY_INLINE V exchange(V v) {
    if constexpr (kFlip == 1) {
      return hn::Reverse2(D(), v);
    } else if constexpr (sizeof(Key) == 4 && kFlip == 2) {
      return hn::Shuffle1032(v);
    } else if constexpr (sizeof(Key) == 4 && kFlip == 3) {
      return hn::Shuffle0123(v);
    } else {
      return hn::TableLookupLanes(v, hn::SetTableIndices(D(), kPattern<0, kFlip, -1>.data()));
    }
  }

  /// `set` in the lanes whose number has kBit, `clear` in the others.
  template <int kBit>
  static HWY_INLINE V by_lane_bit(V set, V clear) {
    const D d;
    return hn::IfThenElse(hn::Gt(hn::LoadU(d, kPattern<0, 0, kBit>.data()), hn::Zero(d)), set,
                          clear);
  }

  static HWY_INLINE void order(V& low, V& high) {
    const V smaller = hn::Min(low, high);
    high = hn::Max(low, high);
    low = smaller;
  }

  template <std::size_t... kIndex>
  static HWY_INLINE void sort_columns([[maybe_unused]] V* rows,
                                      std::index_sequence<kIndex...> /*all*/) {
    (order(rows[kColumnNetwork.list[kIndex].low], rows[kColumnNetwork.list[kIndex].high]), ...);
  }

  template <int kFlip, int kBit>
  static HWY_INLINE V order_lanes(V v) {
    const V other = exchange<kFlip>(v);
    return by_lane_bit<kBit>(hn::Max(v, other), hn::Min(v, other));
  }

  template <int kGap>
  static HWY_INLINE V clean_lanes(V v) {
    if constexpr (kGap == 0) {
      return v;
    } else {
      return clean_lanes<kGap / 2>(order_lanes<kGap, kGap>(v));
    }
  }

  template <int kGap>
  static HWY_INLINE void clean_rows([[maybe_unused]] V* rows) {
    if constexpr (kGap > 0) {
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row) {
        if ((row & kGap) == 0) order(rows[row], rows[row + kGap]);
      }
      clean_rows<kGap / 2>(rows);
    }
  }

  /// Merges sorted groups of kGroup / 2 columns in pairs, and so on up to the whole width.
  template <int kGroup>
  static HWY_INLINE void merge_columns(V* rows) {
    if constexpr (kRows == 1) {
      rows[0] = clean_lanes<kGroup / 4>(order_lanes<kGroup - 1, kGroup / 2>(rows[0]));
    }
#pragma GCC unroll 16
    for (int row = 0; row < kRows / 2; ++row) {
      const V top = rows[row];
      const V mirrored = exchange<kGroup - 1>(rows[kRows - 1 - row]);
      const V low = hn::Min(top, mirrored);
      const V high = hn::Max(top, mirrored);
      rows[row] = clean_lanes<kGroup / 4>(by_lane_bit<kGroup / 2>(high, low));
      rows[kRows - 1 - row] =
          clean_lanes<kGroup / 4>(exchange<kGroup - 1>(by_lane_bit<kGroup / 2>(low, high)));
    }
    clean_rows<kRows / 2>(rows);
    if constexpr (kGroup < kWidth) merge_columns<kGroup * 2>(rows);
  }

  /// Interleaves the lanes of two whole vectors. Highway 1.0 only does so within 128 bits.
  static HWY_INLINE void zip(V a, V b, V& first, V& second) {
    [[maybe_unused]] const D d;
#if HWY_TARGET == HWY_AVX3
    const V lane = positions(0);
    const V low = hn::Add(hn::ShiftRight<1>(lane), by_lane_bit<1>(hn::Set(d, kWidth), hn::Zero(d)));
    const V high = hn::Add(low, hn::Set(d, kWidth / 2));
    if constexpr (sizeof(Key) == 4) {
      first = V{_mm512_permutex2var_epi32(a.raw, low.raw, b.raw)};
      second = V{_mm512_permutex2var_epi32(a.raw, high.raw, b.raw)};
    } else {
      first = V{_mm512_permutex2var_epi64(a.raw, low.raw, b.raw)};
      second = V{_mm512_permutex2var_epi64(a.raw, high.raw, b.raw)};
    }
#elif HWY_TARGET == HWY_AVX2
    const V lower = hn::InterleaveLower(d, a, b);
    const V upper = hn::InterleaveUpper(d, a, b);
    first = hn::ConcatLowerLower(d, upper, lower);
    second = hn::ConcatUpperUpper(d, upper, lower);
#else
    first = hn::InterleaveLower(d, a, b);
    second = hn::InterleaveUpper(d, a, b);
#endif
  }

  /// Each perfect shuffle moves one bit of a position from the row number to the lane number.
  template <int kLeft>
  static HWY_INLINE void transpose([[maybe_unused]] V* rows) {
    if constexpr (kLeft > 1) {
      V shuffled[kRows];
#pragma GCC unroll 16
      for (std::int64_t row = 0; row < kRows / 2; ++row) {
        zip(rows[row], rows[row + kRows / 2], shuffled[2 * row], shuffled[2 * row + 1]);
      }
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row) rows[row] = shuffled[row];
      transpose<kLeft / 2>(rows);
    }
  }
};

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
