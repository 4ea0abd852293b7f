// Arithmetic of a few steps, as in docs/torch/layers.md.

#include "nn/arithmetic.hpp"

#include <limits>

namespace samebits::layers {
namespace {

Value addcmul(const Value& x, const Value& a, const Value& b, const Term& value,
              std::optional<DType> dtype) {
  const Precision precision(x, dtype);
  const Value product = precision.widen(a) * precision.widen(b);
  return precision.narrow(fma(precision.widen(value), product, precision.widen(x)));
}

Value addcdiv(const Value& x, const Value& a, const Value& b, const Term& value,
              std::optional<DType> dtype) {
  const Precision precision(x, dtype);
  const Value quotient = precision.widen(a) / precision.widen(b);
  return precision.narrow(fma(precision.widen(value), quotient, precision.widen(x)));
}

Value axpby(double alpha, const Value& x, double beta, const Value& y, std::optional<DType> dtype) {
  const Precision precision(x, dtype);
  const Value scaled = beta * precision.widen(y);
  return precision.narrow(fma(alpha, precision.widen(x), scaled));
}

/// A factor of 0 also cancels a NaN or an infinity.
Value scaled_matmul(const Value& x, const Value& y, const Value& bias, double alpha, double beta) {
  const Precision precision(x);
  Value product = precision.widen(matmul(precision.widen(x), y));
  if (alpha == 0)
    product = where(less(abs(product), std::numeric_limits<double>::infinity()), product, 0);
  const Value addend = precision.widen(beta == 0 ? Term(0) : Term(bias));
  return axpby(alpha, product, beta, addend, x.dtype());
}

/// It is +0 for either zero and for NaN.
Value sign_of(const Value& x) {
  const Value is_positive = less(0, x);
  return is_positive - less(x, 0);
}

}  // namespace

/// It starts from the nearer of the two ends, so that the other cannot swamp it.
Value lerp(const Value& start, const Value& end, const Term& weight, std::optional<DType> dtype) {
  const Precision precision(start, dtype);
  const Value a = precision.widen(start);
  const Value b = precision.widen(end);
  const Value w = precision.widen(weight);
  const Value is_near_start = less(w, 0.5);
  // The choice is made now for a number, which leaves one fused multiply-add.
  if (const auto* known = is_near_start.node().as<graph::Scalar>())
    return precision.narrow(known->value.re != 0 ? fma(w, b - a, a) : fma(w - 1, b - a, b));
  const Value from_start = fma(w, b - a, a);
  return precision.narrow(where(is_near_start, from_start, fma(w - 1, b - a, b)));
}

Layers arithmetic_layers() {
  return {
      layer("addcmul", addcmul, {"x", "a", "b", "value", "dtype"}),
      layer("addcdiv", addcdiv, {"x", "a", "b", "value", "dtype"}),
      layer("axpby", axpby, {"alpha", "x", "beta", "y", "dtype"}),
      layer("scaled_matmul", scaled_matmul, {"x", "y", "bias", "alpha", "beta"}),
      layer("sign", sign_of, {"x"}),
      layer("lerp", lerp, {"start", "end", "weight", "dtype"}),
  };
}

}  // namespace samebits::layers
