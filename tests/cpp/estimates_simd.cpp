#include "ops/maths/estimates_simd.hpp"

#include <cmath>

#include "estimates.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

template <int kFunction>
std::optional<DoubleEstimate> estimate_of(double x) {
  const hn::ScalableTag<double> d;
  const auto y = pairs::estimate<kFunction>(hn::Set(d, x));
  if (!hn::AllTrue(d, y.usable)) return std::nullopt;
  const double unit = hn::GetLane(y.unit);
  return DoubleEstimate{
      sb_pair_add(sb_pair(hn::GetLane(y.high), 0), sb_exact_product(unit, hn::GetLane(y.low))),
      std::abs(unit * hn::GetLane(y.margin))};
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

std::optional<DoubleEstimate> first_estimate(int function, double x) {
  if (function == SB_EXP) return simd::estimate_of<SB_EXP>(x);
  if (function == SB_EXPM1) return simd::estimate_of<SB_EXPM1>(x);
  if (function == SB_LOG) return simd::estimate_of<SB_LOG>(x);
  if (function == SB_LOG1P) return simd::estimate_of<SB_LOG1P>(x);
  return function == SB_TANH ? simd::estimate_of<SB_TANH>(x) : simd::estimate_of<SB_SIGMOID>(x);
}

}  // namespace samebits
