// Powers, as in docs/torch/layers.md.

#include "nn/power.hpp"

#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

/// A number with about twice the working type's digits: the sum of both parts.
struct DoubleWord {
  Value high;
  Value low;

  static DoubleWord reciprocal_of(const Value& x) {
    const Value high = 1 / x;
    return {high, fma(-high, x, 1) * high};
  }

  DoubleWord operator*(const DoubleWord& other) const {
    const Value product = high * other.high;
    const Value error = fma(high, other.high, -product);
    return {product, fma(high, other.low, fma(low, other.high, error))};
  }
};

/// The exponent is at least 2 in magnitude.
Value compensated_power(const Value& x, std::int64_t exponent) {
  // Inverting first, and multiplying two halves last, keeps every step within range.
  const DoubleWord base = exponent < 0 ? DoubleWord::reciprocal_of(x) : DoubleWord{x, x - x};
  const DoubleWord a = whole_power(base, std::abs(exponent) / 2);
  const bool is_odd = exponent % 2 != 0;
  const DoubleWord b = is_odd ? a * base : a;
  // As one product, the cross terms are rounded only once where they underflow.
  const Value cross = a.high * (is_odd ? fma(a.low, base.high, b.low) : a.low + b.low);
  const Value precise = fma(a.high, b.high, cross);
  // This lacks the low parts, and so has the sign and the special values that they spoil.
  const Value plain = a.high * b.high;
  const Value with_sign = copysign(precise, plain);
  return where(equal(precise, precise), with_sign, plain);
}

Value power_to_whole_number(const Value& input, std::int64_t exponent) {
  if (exponent == 0 || exponent < -kLargestWholePower || exponent > kLargestWholePower) {
    throw ValueError(concat("the exponent must be from 1 to ", kLargestWholePower,
                            " in magnitude, got ", exponent));
  }
  const Precision precision(input);
  const Value x = precision.widen(input);
  // Only those from -2 to 3 take at most two roundings as they are.
  if (exponent < -2 || exponent > 3) return precision.narrow(compensated_power(x, exponent));
  const Value product = whole_power(x, std::abs(exponent));
  return precision.narrow(exponent < 0 ? 1 / product : product);
}

/// Its steps are in float64, which leaves digits to spare only for a narrower result.
Value power_by_logarithm(const Value& base, const Value& exponent, DType dtype) {
  if (dtype == DType::float64) throw TypeError("the result must be narrower than float64");
  const Precision precision(base, dtype);
  const Value x = cast(base, DType::float64);
  const Value n = cast(exponent, DType::float64);
  const Value magnitude = exp(n * log(abs(x)));

  // The signs and special cases are those of C's pow.
  const Value is_whole = equal(floor(n), n);
  const Value half = n * 0.5;
  const Value is_odd = is_whole & less(floor(half), half);
  const Value with_sign = where(is_odd, copysign(magnitude, x), magnitude);
  const Value is_negative = less(x, 0);
  const Value is_finite = less(-kInfinity, x);
  const Value has_no_root = where(is_whole, 0, is_negative & is_finite);
  const Value real = where(has_no_root, kNan, with_sign);
  const Value is_unit = equal(where(equal(abs(n), kInfinity), abs(x), x), 1);
  return precision.narrow(where(is_unit | equal(n, 0), 1, real));
}

}  // namespace

Layers power_layers() {
  return {
      layer("whole_power", power_to_whole_number, {"x", "exponent"}),
      layer("power", power_by_logarithm, {"x", "exponent", "dtype"}),
  };
}

}  // namespace samebits::layers
