#include <cmath>

#include "estimates.hpp"
#include "ops/maths/functions.h"
#include "ops/table.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

template <int kFunction>
std::optional<DoubleEstimate> estimate_of(double x, double second) {
  const hn::ScalableTag<double> d;
  const auto y =
      pairs::estimate<kFunction>(pairs::prepare<kFunction>(hn::Set(d, x)), hn::Set(d, second));
  if (!hn::AllTrue(d, y.usable)) return std::nullopt;
  const double unit = hn::GetLane(y.unit);
  return DoubleEstimate{
      sb_dd_add(sb_dd(hn::GetLane(y.high), 0), sb_exact_product(unit, hn::GetLane(y.low))),
      std::abs(unit * hn::GetLane(y.margin))};
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

Estimator first_estimator(int function) {
  return visit_primitive<Group::maths>(function, []<int kFunction>() -> Estimator {
    if constexpr (simd::pairs::Route<kFunction>::template kSuits<double>) {
      return simd::estimate_of<kFunction>;
    } else {
      return nullptr;
    }
  });
}

}  // namespace samebits
