#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/simd.hpp"
#include "ops/formula/softmax_cpu.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

// A row's last vector overlaps the one before it.

template <class Real>
void subtract_largest(const Real* from, std::int64_t stride, std::int64_t rows, std::int64_t length,
                      Real* to) {
  using D = hn::ScalableTag<Real>;
  const std::int64_t last = length - kLanes<D>;
  for (std::int64_t row = 0; row < rows; ++row, from += stride, to += length) {
    auto largest = load(D(), from, last);
    auto other = load(D(), from);
    for (std::int64_t i = kLanes<D>; i < last; i += 2 * kLanes<D>) {
      largest = hn::Max(largest, load_streaming(D(), from, i));
      other = hn::Max(other, load_streaming(D(), from, std::min(i + kLanes<D>, last)));
    }
    largest = hn::MaxOfLanes(D(), hn::Max(largest, other));
    for (std::int64_t i = 0; i < last; i += kLanes<D>)
      hn::StoreU(hn::Sub(load(D(), from, i), largest), D(), to + i);
    hn::StoreU(hn::Sub(load(D(), from, last), largest), D(), to + last);
  }
}

template <bool kDivide, class V>
HWY_INLINE V combined(V x, V number) {
  return kDivide ? hn::Div(x, number) : hn::Sub(x, number);
}

/// A result is NaN only if its row's number is.
template <class Real, bool kDivide>
void by_row(const Real* from, const Real* numbers, std::int64_t rows, std::int64_t length,
            Real* to) {
  using D = hn::ScalableTag<Real>;
  const std::int64_t last = length - kLanes<D>;
  for (std::int64_t row = 0; row < rows; ++row, from += length, to += length) {
    if (std::isnan(numbers[row])) {
      std::fill_n(to, length, std::numeric_limits<Real>::quiet_NaN());
      continue;
    }
    const auto number = hn::Set(D(), numbers[row]);
    const auto end = combined<kDivide>(load(D(), from, last), number);
    for (std::int64_t i = 0; i < last; i += kLanes<D>)
      hn::StoreU(combined<kDivide>(load(D(), from, i), number), D(), to + i);
    hn::StoreU(end, D(), to + last);
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits::formulas {

template <>
SoftmaxKernels<float> softmax_kernels<simd::kIsa>() {
  return {simd::subtract_largest, simd::by_row<float, true>, simd::by_row<float, false>};
}

template <>
SoftmaxKernels<double> softmax_kernels<simd::kIsa>() {
  return {simd::subtract_largest, simd::by_row<double, true>, simd::by_row<double, false>};
}

}  // namespace samebits::formulas
