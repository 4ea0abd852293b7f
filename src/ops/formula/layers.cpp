// The formulas of docs/torch/layers.md. A gradient's operands start with that of the result.

#include <map>
#include <numbers>

#include "core/text.hpp"
#include "ops/formula/formula.hpp"

namespace samebits::formulas {
namespace {

constexpr double kRootOfHalf = std::numbers::sqrt2 / 2;
constexpr double kPeakOfBell = 0.3989422804014327;  // 1 / sqrt(2 pi)
constexpr double kGeluSlope = 1.5957691216057308;   // sqrt(8 / pi)

Tensor bell_integral(const Operand& x) { return fma(erf(x * kRootOfHalf), 0.5, 0.5); }

Tensor gelu_gate(const Operand& x, const Tensor& square) {
  return sigmoid(x * fma(square, 0.044715 * kGeluSlope, kGeluSlope));
}

Tensors gelu_gradient(const Given& in) {
  const Operand& x = in[1];
  return {in[0] * fma(x, exp(x * x * -0.5) * kPeakOfBell, bell_integral(x))};
}

Tensors gelu_tanh_gradient(const Given& in) {
  const Operand& x = in[1];
  const Tensor square = x * x;
  const Tensor s = gelu_gate(x, square);
  return {in[0] * fma(x * (s * (1 - s)), fma(square, 0.134145 * kGeluSlope, kGeluSlope), s)};
}

Tensors silu_gradient(const Given& in) {
  const Tensor s = sigmoid(in[1]);
  return {in[0] * (s * fma(in[1], 1 - s, 1))};
}

/// Of x and a whole number other than 0.
Tensors power(const Given& in) {
  const auto exponent = static_cast<std::int64_t>(in.number(1));
  const Tensor x(in.array(0), nullptr);
  const Tensor result = whole_power(x, std::abs(exponent));
  return {exponent < 0 ? 1 / result : result};
}

/// Of x, weight, bias and eps. Also gives the mean, r and the variance.
Tensors normalise(const Given& in) {
  const Tensor centre = in.mean(in.array(0));
  const Tensor variance = var(in.array(0), {in.axes, true});
  const Tensor r = rsqrt(variance + in[3]);
  return {fma((in[0] - centre) * r, in[1], in[2], {.out = in.out}), centre, r, variance};
}

/// Of x, weight, bias, eps, and a given mean and variance.
Tensors standardise(const Given& in) {
  return {fma((in[0] - in[4]) * rsqrt(in[5] + in[3]), in[1], in[2])};
}

// The three gradients of norms also give the terms of the weight's.

/// Of g, x, weight, the mean and r.
Tensors normalise_gradient(const Given& in) {
  const Tensor h = (in[1] - in[3]) * in[4];
  const Tensor u = in[0] * in[2];
  return {in[4] * (u - in.mean(u) - h * in.mean(u * h)), in[0] * h};
}

/// Of g, x, weight, the mean, the variance and eps.
Tensors standardise_gradient(const Given& in) {
  const Tensor r = rsqrt(in[4] + in[5]);
  return {in[0] * in[2] * r, in[0] * ((in[1] - in[3]) * r)};
}

/// Of g, x, weight and r.
Tensors rms_norm_gradient(const Given& in) {
  const Tensor h = in[1] * in[3];
  const Tensor u = in[0] * in[2];
  return {in[3] * (u - h * in.mean(u * h)), in[0] * h};
}

/// Of x, weight and eps. Also gives r.
Tensors rms_norm(const Given& in) {
  const Tensor r = rsqrt(in.mean(in[0] * in[0]) + in[2]);
  return {multiply(in[0] * r, in[1], {.out = in.out}), r};
}

}  // namespace

Formula layer_named(std::string_view name) {
  using In = const Given&;
  static const auto& all = *new std::map<std::string_view, Formula>{
      {"addcmul", [](In in) -> Tensors { return {fma(in[3], in[1] * in[2], in[0])}; }},
      {"addcdiv", [](In in) -> Tensors { return {fma(in[3], in[1] / in[2], in[0])}; }},
      {"lerp", [](In in) -> Tensors { return {fma(in[2], in[1] - in[0], in[0])}; }},
      {"blend", [](In in) -> Tensors { return {fma(in[1], in[0], in[3] * in[2])}; }},
      {"triple_product", [](In in) -> Tensors { return {in[0] * in[1] * in[2]}; }},
      {"whole_power", power},
      {"power_of_magnitude", [](In in) -> Tensors { return {exp(in[1] * log(abs(in[0])))}; }},
      {"exponential", [](In in) -> Tensors { return {log1p(negative(in[0])) / -in.number(1)}; }},
      {"squared_error", [](In in) -> Tensors { return {whole_power(in[0] - in[1], 2)}; }},
      {"squared_error_gradient",
       [](In in) -> Tensors { return {(in[1] - in[2]) * in[0] * in[3]}; }},
      {"tanh_gradient", [](In in) -> Tensors { return {in[0] * fma(negative(in[1]), in[1], 1)}; }},
      {"sigmoid_gradient", [](In in) -> Tensors { return {in[0] * (in[1] * (1 - in[1]))}; }},
      {"silu", [](In in) -> Tensors { return {in[0] * sigmoid(in[0])}; }},
      {"silu_gradient", silu_gradient},
      {"gelu",
       [](In in) -> Tensors { return {multiply(in[0], bell_integral(in[0]), {.out = in.out})}; }},
      {"gelu_gradient", gelu_gradient},
      {"gelu_tanh", [](In in) -> Tensors { return {in[0] * gelu_gate(in[0], in[0] * in[0])}; }},
      {"gelu_tanh_gradient", gelu_tanh_gradient},
      {"softmax_gradient",
       [](In in) -> Tensors { return {in[1] * (in[0] - in.sum(in[0] * in[1]))}; }},
      {"log_softmax_gradient",
       [](In in) -> Tensors { return {in[0] - exp(in[1]) * in.sum(in.array(0))}; }},
      {"normalise", normalise},
      {"normalise_gradient", normalise_gradient},
      {"standardise", standardise},
      {"standardise_gradient", standardise_gradient},
      {"rms_norm", rms_norm},
      {"rms_norm_gradient", rms_norm_gradient},
      {"adam", adam},
      {"sgd", sgd},
  };
  if (!all.contains(name)) throw ValueError(concat("there is no formula '", name, "'"));
  return all.at(name);
}

}  // namespace samebits::formulas
