// The terms of the elementwise losses, and their gradients, as in docs/torch/formulas.md.

#include "nn/layer.hpp"

namespace samebits::layers {
namespace {

using Weight = const std::optional<Value>&;

Value times_weight(In x, Weight weight) { return weight ? x * *weight : x; }

// As in PyTorch, a logarithm stops at -100, and the gradient's divisor at 1e-12.

Value binary_cross_entropy(In x, In target, Weight weight) {
  const Value of_zeros = (target - 1) * maximum(log1p(-x), -100);
  return times_weight(fma(-target, maximum(log(x), -100), of_zeros), weight);
}

Value binary_cross_entropy_gradient(In grad, In x, In target, Weight weight) {
  return times_weight(grad * (x - target) / maximum((1 - x) * x, 1e-12), weight);
}

/// Both logarithms are positive, so nothing cancels.
Value binary_cross_entropy_with_logits(In x, In target, Weight weight, Weight positive_weight) {
  const Value tail = log1p(exp(-abs(x)));
  const Value of_zeros = (1 - target) * (maximum(x, 0) + tail);
  const Value of_ones = maximum(-x, 0) + tail;
  return times_weight(fma(times_weight(target, positive_weight), of_ones, of_zeros), weight);
}

Value smooth_l1(In x, In target, In beta) {
  const Value d = abs(x - target);
  return where(less(d, beta), 0.5 * d * d / beta, d - 0.5 * beta);
}

Value smooth_l1_gradient(In grad, In x, In target, In beta) {
  const Value d = x - target;
  const Value outside = where(is_nan(d), d, less(0, d) - less(d, 0));
  return grad * where(less(abs(d), beta), d / beta, outside);
}

Value huber(In x, In target, In delta) {
  const Value d = abs(x - target);
  return where(less(d, delta), 0.5 * d * d, delta * (d - 0.5 * delta));
}

Value huber_gradient(In grad, In x, In target, In delta) {
  return grad * minimum(maximum(x - target, -delta), delta);
}

Value soft_margin(In x, In target) {
  const Value z = -(x * target);
  return maximum(z, 0) + log1p(exp(-abs(z)));
}

Value soft_margin_gradient(In grad, In x, In target) {
  return grad * (-target * sigmoid(-(x * target)));
}

}  // namespace

Layers elementwise_loss_layers() {
  return {
      layer("binary_cross_entropy", binary_cross_entropy, {"x", "target", "weight"}),
      layer("binary_cross_entropy_gradient", binary_cross_entropy_gradient,
            {"grad", "x", "target", "weight"}),
      layer("binary_cross_entropy_with_logits", binary_cross_entropy_with_logits,
            {"x", "target", "weight", "positive_weight"}),
      layer("smooth_l1", smooth_l1, {"x", "target", "beta"}),
      layer("smooth_l1_gradient", smooth_l1_gradient, {"grad", "x", "target", "beta"}),
      layer("huber", huber, {"x", "target", "delta"}),
      layer("huber_gradient", huber_gradient, {"grad", "x", "target", "delta"}),
      layer("soft_margin", soft_margin, {"x", "target"}),
      layer("soft_margin_gradient", soft_margin_gradient, {"grad", "x", "target"}),
  };
}

}  // namespace samebits::layers
