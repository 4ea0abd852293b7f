// A row's last vector overlaps the one before it, so no loop has a scalar tail.

#include <algorithm>
#include <limits>

#include "cpu/simd.hpp"
#include "graph/tape_kernels.hpp"
#include "ops/table.h"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

using graph::kNormalise;
using graph::kRescale;
using graph::TileLoop;
using graph::TileRun;

/// Max differs by target on zeros and NaNs, so a row whose result is one of those is read again.
template <class T>
void largest_of_rows(const TileRun& given) {
  using D = hn::ScalableTag<T>;
  const D d;
  const TileRun run = given;
  const std::int64_t last = run.width - kLanes<D>;
  for (std::int64_t row = 0; row < run.rows; ++row) {
    const void* x = run.operands[0].row(row);
    auto largest = load(d, x, last);
    auto other = largest;
    // A NaN makes this sum one. So may two infinities, which only costs the second reading.
    auto witness = largest;
    for (std::int64_t i = 0; i < last; i += 2 * kLanes<D>) {
      const auto a = load_streaming(d, x, i);
      const auto b = load(d, x, std::min(i + kLanes<D>, last));
      largest = hn::Max(largest, a);
      other = hn::Max(other, b);
      witness = hn::Add(witness, hn::Add(a, b));
    }
    const T found = hn::GetLane(hn::MaxOfLanes(d, hn::Max(largest, other)));
    const bool is_sure = found != 0 && hn::AllTrue(d, hn::Eq(witness, witness));
    store_as(run.out.row(row), 0, is_sure ? found : graph::first_largest<T>(x, run.width));
  }
}

template <int kOperation, class D, unsigned kUniform>
class Row {
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;

 public:
  HWY_INLINE Row(const TileRun& run, std::int64_t row)
      : x_(run.operands[0].row(row)),
        y_(run.operands[1].row(row)),
        z_(run.operands[2].row(row)),
        x0_(number<1>(x_)),
        y0_(number<2>(y_)),
        z0_(number<4>(z_)),
        centre_(number<8>(run.operands[3].row(row))),
        scale_(number<16>(run.operands[4].row(row))) {}

  [[nodiscard]] HWY_INLINE V result(std::int64_t i) const {
    V x = (kUniform & 1U) != 0 ? x0_ : load(D(), x_, i);
    if constexpr (kOperation == kNormalise) x = hn::Mul(hn::Sub(x, centre_), scale_);
    const V y = (kUniform & 2U) != 0 ? y0_ : load(D(), y_, i);
    V value = x;
    if constexpr (kOperation == SB_ADD) value = hn::Add(x, y);
    if constexpr (kOperation == SB_SUBTRACT) value = hn::Sub(x, y);
    if constexpr (kOperation == SB_MULTIPLY) value = hn::Mul(x, y);
    if constexpr (kOperation == kRescale) value = hn::Mul(hn::Mul(x, z0_), y);
    if constexpr (kOperation == SB_DIVIDE) value = hn::Div(x, y);
    if constexpr (kOperation == SB_FMA || kOperation == kNormalise)
      value = hn::MulAdd(x, y, (kUniform & 4U) != 0 ? z0_ : load(D(), z_, i));
    return hn::IfThenElse(hn::Eq(value, value), value,
                          hn::Set(D(), std::numeric_limits<T>::quiet_NaN()));
  }

  /// The processor's own guess starts afresh with each tile, and so is always behind.
  HWY_INLINE void prefetch(std::int64_t i) const {
    prefetch_ahead(static_cast<const T*>((kUniform & 1U) != 0 ? y_ : x_) + i);
  }

 private:
  template <unsigned kBit>
  static HWY_INLINE V number(const void* operand) {
    return hn::Set(D(), (kUniform & kBit) != 0 ? load_as<T>(operand, 0) : T());
  }

  const void* x_;
  const void* y_;
  const void* z_;
  V x0_;
  V y0_;
  V z0_;
  V centre_;
  V scale_;
};

template <int kOperation, class D, unsigned kUniform>
void arithmetic_of_rows(const TileRun& given) {
  using T = hn::TFromD<D>;
  if constexpr (kLanes < D >> 1) {
    if (given.width < kLanes<D>)
      return arithmetic_of_rows<kOperation, hn::CappedTag<T, 1>, kUniform>(given);
  }
  constexpr std::int64_t kCacheLine = 64 / sizeof(T);
  const TileRun run = given;
  const std::int64_t last = run.width - kLanes<D>;
  for (std::int64_t number = 0; number < run.rows; ++number) {
    const Row<kOperation, D, kUniform> row(run, number);
    T* out = reinterpret_cast<T*>(run.out.row(number));
    // It comes first because the loop may overwrite its operands.
    const auto end = row.result(last);
    std::int64_t i = 0;
    for (; kLanes < D >> 1 && i + kCacheLine <= last; i += kCacheLine) {
      row.prefetch(i);
      prefetch_ahead(out + i);
      SB_UNROLLED
      for (std::int64_t lane = 0; lane < kCacheLine; lane += kLanes<D>)
        hn::StoreU(row.result(i + lane), D(), out + i + lane);
    }
    for (; i < last; i += kLanes<D>) hn::StoreU(row.result(i), D(), out + i);
    hn::StoreU(end, D(), out + last);
  }
}

template <int kOperation, class T, unsigned... kUniform>
TileLoop loop_among(unsigned uniform) {
  TileLoop loop = nullptr;
  ((loop =
        uniform == kUniform ? arithmetic_of_rows<kOperation, hn::ScalableTag<T>, kUniform> : loop),
   ...);
  return loop;
}

template <class T>
TileLoop arithmetic_loop(int operation, unsigned uniform) {
  if (operation == SB_ADD) return loop_among<SB_ADD, T, 0, 1, 2>(uniform);
  if (operation == SB_SUBTRACT) return loop_among<SB_SUBTRACT, T, 0, 1, 2>(uniform);
  if (operation == SB_MULTIPLY) return loop_among<SB_MULTIPLY, T, 0, 1, 2>(uniform);
  if (operation == SB_DIVIDE) return loop_among<SB_DIVIDE, T, 0, 1, 2>(uniform);
  if (operation == SB_FMA) return loop_among<SB_FMA, T, 0, 1, 2, 4, 5, 6>(uniform);
  if (operation == kRescale) return loop_among<kRescale, T, 4, 6>(uniform);
  if (operation == kNormalise) return loop_among<kNormalise, T, 24, 28, 30>(uniform);
  return nullptr;
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits::graph {

template <>
TapeKernels tape_kernels<simd::kIsa>() {
  return {[](int operation, DType type, unsigned uniform) {
            if (type == DType::float32) return simd::arithmetic_loop<float>(operation, uniform);
            return type == DType::float64 ? simd::arithmetic_loop<double>(operation, uniform)
                                          : nullptr;
          },
          [](DType type) {
            return type == DType::float32 ? simd::largest_of_rows<float>
                                          : simd::largest_of_rows<double>;
          }};
}

}  // namespace samebits::graph
