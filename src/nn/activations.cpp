// Activation functions and their gradients, as in docs/torch/layers.md.

#include <numbers>

#include "core/entry_point.hpp"
#include "graph/program.hpp"
#include "nn/layer.hpp"
#include "samebits/nn.hpp"

namespace samebits::layers {
namespace {

/// GELU's tanh form is x·sigmoid(k·(x + 0.044715·x³)), with k = sqrt(8 / pi).
constexpr double kGeluSlope = 1.5957691216057308;

bool is_tanh_form(std::optional<std::string_view> approximate) {
  if (approximate.value_or("none") == "none") return false;
  if (approximate == "tanh") return true;
  throw ValueError(concat("approximate must be 'none' or 'tanh', got '", *approximate, "'"));
}

Value normal_cdf(const Value& x) { return fma(erf(x * (std::numbers::sqrt2 / 2)), 0.5, 0.5); }

Value normal_pdf(const Value& x) {
  constexpr double kPeak = 0.3989422804014327;  // This is 1 / sqrt(2 pi).
  return exp(x * x * -0.5) * kPeak;
}

Value gelu_gate(const Value& x) {
  return sigmoid(x * fma(x * x, 0.044715 * kGeluSlope, kGeluSlope));
}

Value gelu(const Value& input, std::optional<std::string_view> approximate) {
  const Precision precision(input);
  const Value x = precision.widen(input);
  return precision.narrow(x * (is_tanh_form(approximate) ? gelu_gate(x) : normal_cdf(x)));
}

Value gelu_slope(const Value& x, bool tanh_form) {
  if (!tanh_form) {
    const Value density = normal_pdf(x);
    return fma(x, density, normal_cdf(x));
  }
  const Value s = gelu_gate(x);
  const Value inner_slope = fma(x * x, 0.134145 * kGeluSlope, kGeluSlope);
  return fma(x * (s * (1 - s)), inner_slope, s);
}

Value gelu_gradient(const Value& grad, const Value& x, std::optional<std::string_view> approximate,
                    std::optional<DType> dtype) {
  const Precision precision(x, dtype);
  const Value slope = gelu_slope(precision.widen(x), is_tanh_form(approximate));
  return precision.narrow(precision.widen(grad) * slope);
}

Value silu(const Value& input) {
  const Precision precision(input);
  const Value x = precision.widen(input);
  return precision.narrow(x * sigmoid(x));
}

Value silu_gradient(const Value& grad, const Value& input, std::optional<DType> dtype) {
  const Precision precision(input, dtype);
  const Value x = precision.widen(input);
  const Value s = sigmoid(x);
  return precision.narrow(precision.widen(grad) * (s * fma(x, 1 - s, 1)));
}

Value tanh_gradient(const Value& grad, const Value& result, std::optional<DType> dtype) {
  const Precision precision(result, dtype);
  const Value y = precision.widen(result);
  return precision.narrow(precision.widen(grad) * fma(-y, y, 1));
}

Value sigmoid_gradient(const Value& grad, const Value& result, std::optional<DType> dtype) {
  const Precision precision(result, dtype);
  const Value y = precision.widen(result);
  return precision.narrow(precision.widen(grad) * (y * (1 - y)));
}

// What these pass through keeps its bits, and a limit is compared in the input's own type.

Value leaky_relu_gradient(const Value& grad, const Value& x, double slope) {
  const Precision precision(grad);
  const Value scaled = precision.narrow(precision.widen(grad) * slope);
  return where(less(0, x), grad, scaled);
}

Value leaky_relu(const Value& x, double slope) { return leaky_relu_gradient(x, x, slope); }

Value relu_gradient(const Value& grad, const Value& x, double threshold) {
  return where(less_equal(x, threshold), 0, grad);
}

Value hardtanh_gradient(const Value& grad, const Value& x, double least, double most) {
  const Value is_low = less_equal(x, least);
  return where(is_low | less_equal(most, x), 0, grad);
}

}  // namespace

Layers activation_layers() {
  return {
      layer("gelu", gelu, {"x", "approximate"}),
      layer("gelu_gradient", gelu_gradient, {"grad", "x", "approximate", "dtype"}),
      layer("silu", silu, {"x"}),
      layer("silu_gradient", silu_gradient, {"grad", "x", "dtype"}),
      layer("tanh_gradient", tanh_gradient, {"grad", "y", "dtype"}),
      layer("sigmoid_gradient", sigmoid_gradient, {"grad", "y", "dtype"}),
      layer("leaky_relu", leaky_relu, {"x", "slope"}),
      layer("leaky_relu_gradient", leaky_relu_gradient, {"grad", "x", "slope"}),
      layer("relu_gradient", relu_gradient, {"grad", "x", "threshold"}),
      layer("hardtanh_gradient", hardtanh_gradient, {"grad", "x", "least", "most"}),
  };
}

}  // namespace samebits::layers

namespace samebits::nn {

Tensor gelu(const View& x, const GeluOptions& options) {
  return entry_point("gelu", [&] {
    graph::Call call;
    const std::string_view form = options.approximate == Approximation::tanh ? "tanh" : "none";
    return call.finish(layers::gelu(call.input(x), form), {}, options.device);
  });
}

Tensor silu(const View& x, const SiluOptions& options) {
  return entry_point("silu", [&] {
    graph::Call call;
    return call.finish(layers::silu(call.input(x)), {}, options.device);
  });
}

}  // namespace samebits::nn
