// The relatives of erf, as in docs/torch/formulas.md. Their operands are float64.

#include <numbers>

#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

constexpr double kRootOfPi = 1 / std::numbers::inv_sqrtpi;

/// exp(sign * x^2), with what the rounding of the square loses put back.
Value exp_of_square(In x, double sign) {
  const Value size = minimum(abs(x), 28);
  const Value square = size * size;
  return exp(square * sign) * fma(fma(size, size, -square), sign, 1);
}

/// The trapezoid rule, with steps of 1/2, on the integral for exp(x^2) erfc(x), where x is
/// positive. With the term of the integrand's pole, it is off by about exp(-4 pi^2).
struct Trapezoids {
  Value sum;
  Value pole;

  static Trapezoids at(In x) {
    Value total = Term(0).as(x.dtype(), x.graph());
    for (int n = 12; n > 0; --n) {
      const double square = n * n / 4.0;
      total = total + exp(Term(-square).as(x.dtype(), x.graph())) / (square / x + x);
    }
    const Value pole = 2 / expm1(x * (4 * std::numbers::pi));
    return {(total + 0.5 / x) * std::numbers::inv_pi,
            where(less(x, 2 * std::numbers::pi), pole, 0)};
  }
};

Value erfc(In x) {
  const auto [sum, pole] = Trapezoids::at(x);
  return where(less(x, 0.5), 1 - erf(x), fma(sum, exp_of_square(x, -1), -pole));
}

Value erfcx(In x) {
  const auto [sum, pole] = Trapezoids::at(x);
  const Value growth = exp_of_square(x, 1);
  const Value far = where(equal(pole, 0), sum, fma(-pole, growth, sum));
  return where(less(x, 0.5), growth * (1 - erf(x)), far);
}

/// The x whose erf is y, which is not negative. `rest` is 1 - y, with all of its own digits.
Value inverse_error_function(In y, In rest) {
  // Winitzki's approximation, with his constant 0.147, is within 0.4%. Newton's steps follow.
  const Value logarithm = log(rest * (1 + y));
  const Value centre = fma(logarithm, 0.5, 2 / (std::numbers::pi * 0.147));
  const Value is_central = less(y, 0.5);
  Value x = where(less(y, 0.05), y * (kRootOfPi / 2),
                  sqrt(sqrt(fma(centre, centre, logarithm / -0.147)) - centre));
  for (int step = 0; step < 3; ++step) {
    // In the tail they solve for the logarithm of erfc, which is nearly a parabola.
    const Value scaled = erfcx(x);
    const Value in_tail = fma(-x, x, log(scaled) - log(rest)) * scaled;
    x = fma(where(is_central, (y - erf(x)) * exp_of_square(x, 1), in_tail), kRootOfPi / 2, x);
  }
  return where(equal(rest, 0), kInfinity, x);
}

Value erfinv(In y) {
  const Value x = inverse_error_function(abs(y), 1 - abs(y));
  return where(is_nan(x), x, copysign(x, y));
}

Value ndtri(In p) {
  const Value y = fma(p, 2, -1);
  const Value x = inverse_error_function(abs(y), 2 * minimum(p, 1 - p));
  return where(less(y, 0), -x, x) * std::numbers::sqrt2;
}

Value log_ndtr(In x) {
  const Value t = abs(x) * (std::numbers::sqrt2 / 2);
  return where(less(x, 0), fma(x * -0.5, x, log(erfcx(t) * 0.5)), log1p(erfc(t) * -0.5));
}

}  // namespace

Layers error_function_layers() {
  return {
      layer("erfc", erfc, {"x"}),         layer("erfcx", erfcx, {"x"}),
      layer("erfinv", erfinv, {"x"}),     layer("ndtri", ndtri, {"x"}),
      layer("log_ndtr", log_ndtr, {"x"}),
  };
}

}  // namespace samebits::layers
