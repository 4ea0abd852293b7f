// The rarer activations and their gradients, as in docs/torch/formulas.md. In this folder, all
// operands are in the working type already, and come in the order of PyTorch's overload.

#include "graph/indexing.hpp"
#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

Value elu(In x, In alpha, In scale, In input_scale) {
  return where(less(0, x), x * scale, expm1(x * input_scale) * (alpha * scale));
}

/// With the flag `is_result`, `x` is what the forward step gave.
Value elu_gradient(In grad, In alpha, In scale, In input_scale, In is_result, In x) {
  const Value height = alpha * scale;
  const Value slope = where(is_result, x + height, exp(x * input_scale) * height) * input_scale;
  return grad * where(less_equal(x, 0), slope, scale);
}

Value celu(In x, In alpha) { return where(less(0, x), x, expm1(x / alpha) * alpha); }

/// log(1 + exp(x)), in which nothing overflows.
Value soft_relu(In x) { return maximum(x, 0) + log1p(exp(-abs(x))); }

Value softplus(In x, In beta, In threshold) {
  return where(less(threshold, x * beta), x, soft_relu(x * beta) / beta);
}

Value softplus_gradient(In grad, In x, In beta, In threshold) {
  return where(less(threshold, x * beta), grad, grad * sigmoid(x * beta));
}

Value log_sigmoid(In x) { return -soft_relu(-x); }

Value log_sigmoid_gradient(In grad, In x) { return grad * sigmoid(-x); }

Value mish(In x) { return x * tanh(soft_relu(x)); }

Value mish_gradient(In grad, In x) {
  const Value t = tanh(soft_relu(x));
  return grad * fma(x * sigmoid(x), fma(-t, t, 1), t);
}

Value ramp_to_six(In x) { return minimum(maximum(x + 3, 0), 6); }

Value hardsigmoid(In x) { return ramp_to_six(x) / 6; }

Value hardsigmoid_gradient(In grad, In x) { return where(less(abs(x), 3), grad / 6, 0); }

Value hardswish(In x) { return x * ramp_to_six(x) / 6; }

Value hardswish_gradient(In grad, In x) {
  return where(less_equal(x, -3), 0, where(less(x, 3), grad * (x / 3 + 0.5), grad));
}

Value shrink_gradient(In grad, In x, In margin) {
  return where(less_equal(abs(x), margin), 0, grad);
}

Value hardshrink(In x, In margin) { return shrink_gradient(x, x, margin); }

Value softshrink(In x, In margin) { return shrink_gradient(x - copysign(margin, x), x, margin); }

Value thresholded(In x, In threshold, In value) {
  return where(less_equal(x, threshold), value, x);
}

Value prelu(In x, In weight) { return where(less(0, x), x, x * weight); }

/// For x, and the terms of the weight's.
Values prelu_gradient(In grad, In x, In weight) {
  const Value is_positive = less(0, x);
  return {where(is_positive, grad, grad * weight), where(is_positive, 0, grad * x)};
}

// The halves of the axis are the values and their gates.

Value half_of(In x, std::int64_t axis, int which) {
  if (x.rank() == 0 || x.length(axis) % 2 != 0)
    throw ValueError(concat("the halving dimension must be even, got the shape ", x.shape()));
  return slice(x, axis, which * x.length(axis) / 2, x.length(axis) / 2);
}

Value glu(In x, std::int64_t axis) { return half_of(x, axis, 0) * sigmoid(half_of(x, axis, 1)); }

Value glu_gradient(In grad, In x, std::int64_t axis) {
  const Value gate = sigmoid(half_of(x, axis, 1));
  const Value of_gates = grad * half_of(x, axis, 0) * (gate * (1 - gate));
  Shape none = x.shape();
  std::ranges::fill(none, 0);
  Shape half = none;
  half[resolve_axis(axis, x.rank())] = grad.length(axis);
  return pad(grad * gate, none, half, -0.0) + pad(of_gates, half, none, -0.0);
}

Value logit(In input, const std::optional<Value>& eps) {
  const Value x = eps ? where(less(input, *eps), *eps, minimum(input, 1 - *eps)) : input;
  // Near one half, the quotient would round away most of the result.
  return where(less(x, 0.25), log(x / (1 - x)), log1p(fma(x, 2, -1) / (1 - x)));
}

Value logit_gradient(In grad, In x, const std::optional<Value>& eps) {
  const Value slope = grad / (x * (1 - x));
  if (!eps) return where(less(x, 0) | less(1, x), kNan, slope);
  return where(less(x, *eps) | less(1 - *eps, x), 0, slope);
}

}  // namespace

Layers rarer_activation_layers() {
  return {
      layer("elu", elu, {"x", "alpha", "scale", "input_scale"}),
      layer("elu_gradient", elu_gradient,
            {"grad", "alpha", "scale", "input_scale", "is_result", "x"}),
      layer("celu", celu, {"x", "alpha"}),
      layer("softplus", softplus, {"x", "beta", "threshold"}),
      layer("softplus_gradient", softplus_gradient, {"grad", "x", "beta", "threshold"}),
      layer("log_sigmoid", log_sigmoid, {"x"}),
      layer("log_sigmoid_gradient", log_sigmoid_gradient, {"grad", "x"}),
      layer("mish", mish, {"x"}),
      layer("mish_gradient", mish_gradient, {"grad", "x"}),
      layer("hardsigmoid", hardsigmoid, {"x"}),
      layer("hardsigmoid_gradient", hardsigmoid_gradient, {"grad", "x"}),
      layer("hardswish", hardswish, {"x"}),
      layer("hardswish_gradient", hardswish_gradient, {"grad", "x"}),
      layer("hardshrink", hardshrink, {"x", "margin"}),
      layer("softshrink", softshrink, {"x", "margin"}),
      layer("shrink_gradient", shrink_gradient, {"grad", "x", "margin"}),
      layer("threshold", thresholded, {"x", "threshold", "value"}),
      layer("prelu", prelu, {"x", "weight"}),
      layer("prelu_gradient", prelu_gradient, {"grad", "x", "weight"}),
      layer("glu", glu, {"x", "axis"}),
      layer("glu_gradient", glu_gradient, {"grad", "x", "axis"}),
      layer("logit", logit, {"x", "eps"}),
      layer("logit_gradient", logit_gradient, {"grad", "x", "eps"}),
  };
}

}  // namespace samebits::layers
