// Functions of a few elementary steps, as in docs/torch/formulas.md.

#include <numbers>

#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

using std::numbers::pi;

/// A factor of 0 cancels an infinite logarithm, and that of a negative number, but no NaN.
Value times_logarithm(In x, In y, In logarithm) {
  return where(equal(x, 0) & !is_nan(y), 0, x * logarithm);
}

Value xlogy(In x, In y) { return times_logarithm(x, y, log(y)); }

Value xlog1py(In x, In y) { return times_logarithm(x, y, log1p(y)); }

Value entropy_term(In x) { return where(less(x, 0), -kInfinity, xlogy(-x, x)); }

/// Two equal infinities have no difference.
Value negative_gap(In x, In y) { return where(equal(x, y), 0, -abs(x - y)); }

Value logaddexp(In x, In y) { return maximum(x, y) + log1p(exp(negative_gap(x, y))); }

Value logaddexp2(In x, In y) {
  return fma(log1p(exp2(negative_gap(x, y))), std::numbers::log2e, maximum(x, y));
}

/// Whole half turns are taken from the angle first, which is exact.
Value sinc(In x) {
  const Value whole = round(x);
  const Value sign = fma(abs(fmod(whole, 2)), -2, 1);
  return where(less(abs(x), 0x1p-30), 1, sign * sin((x - whole) * pi) / (x * pi));
}

Value to_radians(In x) { return x * (pi / 180); }

Value to_degrees(In x) { return x * (180 / pi); }

Value angle_of_real(In x) { return where(is_nan(x), x, less(x, 0) * pi); }

Value fraction_of(In x) { return x - trunc(x); }

Value larger_number(In x, In y) { return where(is_nan(x), y, where(is_nan(y), x, maximum(x, y))); }

Value smaller_number(In x, In y) { return where(is_nan(x), y, where(is_nan(y), x, minimum(x, y))); }

Value heaviside(In x, In at_zero) { return where(equal(x, 0), at_zero, less(0, x)); }

Value nan_to_num(In x, In nan, In above, In below) {
  const Value finite = where(equal(x, kInfinity), above, where(equal(x, -kInfinity), below, x));
  return where(is_nan(x), nan, finite);
}

/// In three steps, since the power alone may be out of range. The small step comes first.
Value times_power_of_two(In x, In exponent) {
  const Value third = trunc(minimum(maximum(exponent / 3, -1000), 1000));
  const Value step = exp2(x.dtype() == DType::float64 ? third : minimum(maximum(third, -120), 120));
  const Value rest = fma(third, -2, exponent);
  return where(less(abs(exponent), 100), x * exp2(exponent), x * step * step * exp2(rest));
}

Value truncated_division(In x, In y) { return trunc(x / y); }

/// As Python's //, which takes the exact remainder away first.
Value floor_division(In x, In y) {
  const Value rest = fmod(x, y);
  const Value is_short = less(0, abs(rest)) & abs(less(rest, 0) - less(y, 0));
  const Value quotient = (x - rest) / y - is_short;
  const Value whole = floor(quotient) + less(0.5, quotient - floor(quotient));
  return where(equal(y, 0), x / y, where(equal(quotient, 0), copysign(0, x / y), whole));
}

Value round_to_decimals(In x, In decimals) {
  const Value unit = pow(10, abs(decimals));
  return where(less(decimals, 0), round(x / unit) * unit, round(x * unit) / unit);
}

}  // namespace

Layers elementary_layers() {
  return {
      layer("xlogy", xlogy, {"x", "y"}),
      layer("xlog1py", xlog1py, {"x", "y"}),
      layer("entr", entropy_term, {"x"}),
      layer("logaddexp", logaddexp, {"x", "y"}),
      layer("logaddexp2", logaddexp2, {"x", "y"}),
      layer("sinc", sinc, {"x"}),
      layer("deg2rad", to_radians, {"x"}),
      layer("rad2deg", to_degrees, {"x"}),
      layer("angle", angle_of_real, {"x"}),
      layer("frac", fraction_of, {"x"}),
      layer("fmax", larger_number, {"x", "y"}),
      layer("fmin", smaller_number, {"x", "y"}),
      layer("heaviside", heaviside, {"x", "at_zero"}),
      layer("nan_to_num", nan_to_num, {"x", "nan", "above", "below"}),
      layer("ldexp", times_power_of_two, {"x", "exponent"}),
      layer("trunc_divide", truncated_division, {"x", "y"}),
      layer("floor_divide", floor_division, {"x", "y"}),
      layer("round_decimals", round_to_decimals, {"x", "decimals"}),
  };
}

}  // namespace samebits::layers
