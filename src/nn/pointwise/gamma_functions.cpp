// The logarithm of the gamma function and its derivatives, as in docs/torch/formulas.md. Their
// operands are float64. A recurrence moves the argument up to where Stirling's series serves.

#include "nn/pointwise/gamma_functions.hpp"

#include <numbers>

namespace samebits::layers {
namespace {

constexpr int kShift = 12;

/// Bernoulli's numbers B2, B4 and so on.
constexpr std::array kBernoulli = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

/// The sum over k from 1 of B(2k) factor(2k) / z^(2k - 2).
template <class Factor>
Value bernoulli_series(In z, const Factor& factor) {
  const Value t = 1 / (z * z);
  Value total = Term(0).as(z.dtype(), z.graph());
  for (int k = kBernoulli.size(); k > 0; --k)
    total = fma(total, t, kBernoulli.at(k - 1) * factor(2 * k));
  return total;
}

/// Pi times the distance from the nearest whole number, which is exact.
Value angle_from_pole(In x) { return (x - round(x)) * std::numbers::pi; }

Value lgamma(In x) {
  constexpr double kHalfLogOfTwoPi = 0.9189385332046728;
  const Value a = abs(x);
  const Value is_small = less(a, kShift);
  Value product = a + 1;
  for (int k = 2; k < kShift; ++k) product = product * (a + k);
  const Value z = where(is_small, a + kShift, a);
  const Value series = bernoulli_series(z, [](int n) { return 1.0 / (n * (n - 1)); }) / z;
  const Value of_z = fma(z - 0.5, log(z) - 1, series + (kHalfLogOfTwoPi - 0.5));
  const Value moved_back = where(is_small, of_z - log(product) - log(a), of_z);
  const Value of_a = where(equal(a, 1) | equal(a, 2), 0, moved_back);
  const Value sine = abs(sin(angle_from_pole(x))) * std::numbers::inv_pi;
  return where(equal(a, kInfinity), a, where(less(x, 0), -(log(sine) + log(a) + of_a), of_a));
}

Value multivariate_lgamma(In x, std::int64_t dimensions) {
  if (dimensions < 1) throw ValueError("p has to be greater than or equal to 1");
  const auto pairs = static_cast<double>(dimensions * (dimensions - 1));
  Value total = log(Term(std::numbers::pi).as(x.dtype(), x.graph())) * (pairs / 4);
  for (std::int64_t i = 0; i < dimensions; ++i)
    total = total + lgamma(x - static_cast<double>(i) / 2);
  return total;
}

/// The sum over k from 0 of (x + k)^-s, for positive x, by the formula of Euler and Maclaurin.
Value hurwitz_zeta(std::int64_t s, In x) {
  const Value z = x + kShift;
  const Value series = bernoulli_series(z, [s](int n) {
    double factor = 1.0 / n;
    for (int i = 1; i < n; ++i) factor *= static_cast<double>(s + i - 1) / i;
    return factor;
  });
  Value total =
      whole_power(1 / z, s - 1) * ((series / z + 0.5) / z + 1.0 / static_cast<double>(s - 1));
  for (int k = kShift - 1; k >= 0; --k) total = total + whole_power(1 / (x + k), s);
  return total;
}

Value polygamma(std::int64_t order, In x) {
  constexpr std::int64_t kLargestOrder = 170;  // The next factorial overflows.
  if (order < 0 || order > kLargestOrder)
    throw ValueError(concat("the order must be from 0 to ", kLargestOrder, ", got ", order));
  if (order == 0) return digamma(x);
  double factor = 1;
  for (std::int64_t i = 2; i <= order; ++i) factor *= -static_cast<double>(i);
  // The terms at negative places are those at positive ones, with a sign.
  const Value is_negative = less(x, 0);
  const Value fraction = x - floor(x);
  const Value below = hurwitz_zeta(order + 1, ceil(x) - x) - hurwitz_zeta(order + 1, 1 - x);
  const Value above = hurwitz_zeta(order + 1, where(is_negative, fraction, abs(x)));
  const Value has_terms_below = is_negative & less(0, fraction);
  return where(has_terms_below, fma(below, order % 2 == 0 ? -1 : 1, above), above) * factor;
}

}  // namespace

Value digamma(In x) {
  const Value is_negative = less(x, 0);
  const Value a = where(is_negative, 1 - x, x);
  const Value z = a + kShift;
  Value total = (bernoulli_series(z, [](int n) { return 1.0 / n; }) / z + 0.5) / z;
  for (int k = kShift - 1; k >= 0; --k) total = total + 1 / (a + k);
  const Value of_a = where(equal(x, 0), -1 / x, log(z) - total);
  const Value reflected = of_a - std::numbers::pi / tan(angle_from_pole(x));
  return where(is_negative, where(equal(x, floor(x)), kNan, reflected), of_a);
}

Layers gamma_function_layers() {
  return {
      layer("lgamma", lgamma, {"x"}),
      layer("mvlgamma", multivariate_lgamma, {"x", "dimensions"}),
      layer("digamma", digamma, {"x"}),
      layer("polygamma", polygamma, {"order", "x"}),
  };
}

}  // namespace samebits::layers
