#pragma once

// The kernels for a RowProduct. Lanes run across the results, so each keeps the order of k.

#include <cmath>

#include "core/arithmetic.hpp"
#include "core/visit.hpp"
#include "cpu/simd.hpp"
#include "ops/matmul/kernels.hpp"
#include "ops/matmul/product.h"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {

/// `Stored` is the type of y. A product with fewer than `kRows` rows repeats its last one.
template <class Real, class Stored, int kRows>
class RowMultiplier {
 public:
  explicit RowMultiplier(const RowProduct<Real>& product) : p_(product) {
    for (int row = 0; row < kRows; ++row)
      x_[row] = p_.x + std::min<std::int64_t>(row, p_.rows.size - 1) * p_.rows.stride;
  }

  HWY_NOINLINE void multiply() const { p_.columns.stride == 1 ? sweep_rows() : follow_columns(); }

 private:
  // More columns at once could exceed the ways of a cache set that they all share.
  using D = hn::CappedTag<Real, 32 / sizeof(Real)>;
  using V = hn::Vec<D>;

  static constexpr std::int64_t kSize = sizeof(Stored);
  static constexpr int kWidth = kLanes<D>;
  static constexpr int kSide = 16 / sizeof(Real);
  static constexpr int kPerLine = 64 / kSize;

  template <class Part>
  static HWY_INLINE hn::Vec<Part> load_bytes(Part d, const std::byte* from) {
    return hn::BitCast(d, load(hn::Repartition<std::uint8_t, Part>(), from));
  }

  /// Consecutive elements of y.
  template <class Part>
  static HWY_INLINE hn::Vec<Part> widened(Part d, const std::byte* from) {
    if constexpr (std::is_same_v<Stored, Real>) {
      return load_bytes(d, from);
    } else if constexpr (std::is_same_v<Stored, Float16>) {
      return hn::PromoteTo(d, load_bytes(hn::Rebind<hwy::float16_t, Part>(), from));
    } else {
      const auto bits = load_bytes(hn::Rebind<std::uint16_t, Part>(), from);
      return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Part>(), bits)));
    }
  }

  static HWY_INLINE Real element(const std::byte* from) {
    return hn::GetLane(widened(hn::CappedTag<Real, 1>(), from));
  }

  template <int kSteps>
  HWY_INLINE void add_rows(std::int64_t k, Real* chains) const {
    const D d;
    V factors[kRows][kSteps];
    for (int row = 0; row < kRows; ++row) {
      for (int step = 0; step < kSteps; ++step) factors[row][step] = hn::Set(d, x_[row][k + step]);
    }
    const std::int64_t down = p_.depth.stride * kSize;
    const std::int64_t last = p_.columns.size - kWidth;
    const std::byte* y = p_.y + k * down;
    // The last vector overlaps the one before it in y, but has chains of its own.
    for (std::int64_t next = 0; next < last + kWidth; next += kWidth, chains += kRows * kWidth) {
      V terms[kSteps];
      SB_UNROLLED
      for (int step = 0; step < kSteps; ++step) {
        terms[step] = widened(d, y + step * down + std::min(next, last) * kSize);
      }
      SB_UNROLLED
      for (int row = 0; row < kRows; ++row) {
        V chain = hn::Load(d, chains + row * kWidth);
        SB_UNROLLED
        for (int step = 0; step < kSteps; ++step)
          chain = hn::MulAdd(factors[row][step], terms[step], chain);
        hn::Store(chain, d, chains + row * kWidth);
      }
    }
  }

  HWY_INLINE void sweep_rows() const {
    constexpr int kSteps = kRows == 1 ? 8 : 4;
    alignas(64) Real chains[RowProduct<Real>::kMostColumns * kRows];
    const std::int64_t columns = p_.columns.size;
    const std::int64_t whole = columns / kWidth * kWidth;
    for (std::int64_t row = 0; row < p_.rows.size; ++row)
      std::fill_n(p_.totals + row * p_.row_stride, columns, 0);
    for (std::int64_t k = 0; k < p_.depth.size;) {
      const std::int64_t end = std::min<std::int64_t>(k + SB_CHAIN, p_.depth.size);
      std::fill_n(chains, round_up(columns, kWidth) * kRows, 0);
      for (; k + kSteps <= end; k += kSteps) add_rows<kSteps>(k, chains);
      for (; k < end; ++k) add_rows<1>(k, chains);
      for (std::int64_t row = 0; row < p_.rows.size; ++row) {
        Real* totals = p_.totals + row * p_.row_stride;
        const Real* own = chains + row * kWidth;
        for (std::int64_t i = 0; i < whole; i += kWidth)
          hn::StoreU(hn::Add(load(D(), totals, i), load(D(), own, i * kRows)), D(), totals + i);
        for (std::int64_t i = whole; i < columns; ++i)
          totals[i] += own[whole * kRows + kWidth - (columns - i)];
      }
    }
  }

  /// Each 16 bytes come from `stride` bytes after the last. Those of bfloat16 stay in pairs.
  template <class Part>
  static HWY_INLINE hn::Vec<Part> load_blocks(Part d, const std::byte* from, std::int64_t stride) {
    if constexpr (sizeof(hn::Vec<Part>) == 16) {
      return std::is_same_v<Stored, Float16> ? widened(d, from) : load_bytes(d, from);
    } else {
      const hn::Half<Part> half;
      return hn::Combine(d, load_blocks(half, from + stride, 0), load_blocks(half, from, 0));
    }
  }

  HWY_INLINE void add_terms(V* chains, std::int64_t k, V terms) const {
    SB_UNROLLED
    for (int row = 0; row < kRows; ++row)
      chains[row] = hn::MulAdd(hn::Set(D(), x_[row][k]), terms, chains[row]);
  }

  /// A cache line of each of a vector's columns, the first of which begins at `y`.
  HWY_INLINE void add_lines(V* chains, const std::byte* y, std::int64_t apart,
                            std::int64_t k) const {
    constexpr bool kHasPairs = std::is_same_v<Stored, BFloat16>;
    constexpr int kPerSquare = kHasPairs ? 2 * kSide : kSide;
    SB_UNROLLED
    for (int i = 0; i < kWidth; ++i) __builtin_prefetch(y + i * apart + k * kSize + 256);
    SB_UNROLLED
    for (int step = 0; step < kPerLine; step += kPerSquare) {
      V square[kSide];
      SB_UNROLLED
      for (int i = 0; i < kSide; ++i)
        square[i] = load_blocks(D(), y + i * apart + (k + step) * kSize, kSide * apart);
      transpose_blocks<D>(square);
      SB_UNROLLED
      for (int i = 0; i < kSide; ++i) {
        if constexpr (kHasPairs) {
          const hn::RebindToUnsigned<D> words;
          const auto pairs = hn::BitCast(words, square[i]);
          const std::int64_t even = k + step + std::int64_t{2} * i;
          add_terms(chains, even, hn::BitCast(D(), hn::ShiftLeft<16>(pairs)));
          add_terms(chains, even + 1, hn::BitCast(D(), hn::And(pairs, hn::Set(words, 0xffff0000))));
        } else {
          add_terms(chains, k + step + i, square[i]);
        }
      }
    }
  }

  /// Each lane takes a stretch of neighbouring columns, and so reads memory from end to end, which
  /// the processor foresees. It follows only a few such streams at once.
  HWY_INLINE void follow_columns() const {
    const std::int64_t stretch = p_.columns.size / kWidth;
    for (std::int64_t column = 0; column < stretch; ++column) multiply_columns(column, stretch);
    if (p_.columns.size % kWidth != 0) multiply_columns(p_.columns.size - kWidth, 1);
  }

  HWY_NOINLINE void multiply_columns(std::int64_t first, std::int64_t gap) const {
    const D d;
    const std::byte* y = p_.y + first * p_.columns.stride * kSize;
    const std::int64_t apart = gap * p_.columns.stride * kSize;
    V totals[kRows];
    for (V& total : totals) total = hn::Zero(d);
    for (std::int64_t k = 0; k < p_.depth.size;) {
      const std::int64_t end = std::min<std::int64_t>(k + SB_CHAIN, p_.depth.size);
      V chains[kRows];
      for (V& chain : chains) chain = hn::Zero(d);
      for (; k + kPerLine <= end; k += kPerLine) add_lines(chains, y, apart, k);
      for (; k < end; ++k) {
        Real terms[kWidth];
        for (int i = 0; i < kWidth; ++i) terms[i] = element(y + i * apart + k * kSize);
        add_terms(chains, k, hn::LoadU(d, terms));
      }
      SB_UNROLLED
      for (int i = 0; i < kRows; ++i) totals[i] = hn::Add(totals[i], chains[i]);
    }
    Real results[kRows][kWidth];
    SB_UNROLLED
    for (int i = 0; i < kRows; ++i) hn::StoreU(totals[i], d, results[i]);
    for (std::int64_t row = 0; row < p_.rows.size; ++row) {
      for (int i = 0; i < kWidth; ++i)
        p_.totals[row * p_.row_stride + first + i * gap] = results[row][i];
    }
  }

  const RowProduct<Real> p_;
  const Real* x_[kRows];
};

template <class Real, class Stored = Real>
void multiply_few_rows(const RowProduct<Real>& product) {
  if constexpr (std::is_same_v<Stored, float>) {
    if (product.y_type == DType::float16) return multiply_few_rows<Real, Float16>(product);
    if (product.y_type == DType::bfloat16) return multiply_few_rows<Real, BFloat16>(product);
  }
  if (product.rows.size == 1) return RowMultiplier<Real, Stored, 1>(product).multiply();
  RowMultiplier<Real, Stored, RowProduct<Real>::kMostRows>(product).multiply();
}

}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
