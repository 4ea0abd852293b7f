// One step of an optimiser, as in docs/torch/layers.md. The results are the parameter and then its
// state, each in the type that it had.

#include <cmath>

#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

Value descent_gradient(const Precision& precision, const Value& parameter, const Value& grad,
                       double weight_decay, bool maximize) {
  const Value g = maximize ? -precision.widen(grad) : precision.widen(grad);
  return weight_decay != 0 ? fma(weight_decay, precision.widen(parameter), g) : g;
}

/// There is no velocity before the first step.
Values sgd_step(const Value& parameter, const Value& grad, const std::optional<Value>& velocity,
                double lr, double weight_decay, bool maximize, double momentum, double dampening,
                bool nesterov) {
  const Precision precision(parameter);
  const Value g = descent_gradient(precision, parameter, grad, weight_decay, maximize);
  const Value b = velocity ? fma(1 - dampening, g, precision.widen(*velocity) * momentum) : g;
  const Value direction = nesterov ? fma(momentum, b, g) : b;
  return {precision.narrow(fma(-lr, direction, precision.widen(parameter))),
          cast(b, velocity.value_or(parameter).dtype())};
}

/// With a `peak`, which is the largest of the squares so far, this is AMSGrad.
Values adam_step(const Value& parameter, const Value& grad, const Value& average,
                 const Value& squares, const std::optional<Value>& peak, double step, double lr,
                 double weight_decay, bool maximize, bool decoupled, double beta1, double beta2,
                 double eps) {
  const Precision precision(parameter);
  const Value g =
      descent_gradient(precision, parameter, grad, decoupled ? 0 : weight_decay, maximize);
  const Value p = decoupled && weight_decay != 0
                      ? precision.widen(parameter) * (1 - lr * weight_decay)
                      : precision.widen(parameter);
  const Value m = fma(1 - beta1, g - precision.widen(average), precision.widen(average));
  const Value square = g * g;
  const Value v = fma(1 - beta2, square, precision.widen(squares) * beta2);
  const Value largest = peak ? maximum(precision.widen(*peak), v) : v;
  const auto t = static_cast<std::int64_t>(step);
  const Value spread = sqrt(largest) / std::sqrt(1 - whole_power(beta2, t)) + eps;
  Values results = {precision.narrow(fma(-lr / (1 - whole_power(beta1, t)), m / spread, p)),
                    cast(m, average.dtype()), cast(v, squares.dtype())};
  if (peak) results.push_back(cast(largest, peak->dtype()));
  return results;
}

}  // namespace

Layers optimiser_layers() {
  return {
      layer("sgd_step", sgd_step,
            {"parameter", "grad", "velocity", "lr", "weight_decay", "maximize", "momentum",
             "dampening", "nesterov"}),
      layer("adam_step", adam_step,
            {"parameter", "grad", "mean", "squares", "peak", "step", "lr", "weight_decay",
             "maximize", "decoupled", "beta1", "beta2", "eps"}),
  };
}

}  // namespace samebits::layers
