// Layer, batch, group and RMS norm, as in docs/torch/layers.md. The first three differ only in
// their axes. A gradient's second result holds the terms that add up to the weight's gradient.

#include <limits>

#include "core/entry_point.hpp"
#include "graph/program.hpp"
#include "nn/arithmetic.hpp"
#include "samebits/nn.hpp"

namespace samebits::layers {
namespace {

using Parameter = const std::optional<Value>&;

/// A parameter with the shape of the normalised axes lies along them. Any other is left to
/// broadcast.
std::optional<Value> along_axes(Parameter given, const Value& x, const Axes& axes) {
  const AxisSet others = ~resolve_axes(axes, x.rank());
  if (!given || given->shape() != reduced_shape(x.shape(), others, false)) return given;
  return reshape(*given, reduced_shape(x.shape(), others, true));
}

Value fitted(std::string_view name, const Precision& precision, const Value& x, Parameter given,
             double missing) {
  if (given && broadcast_shape(given->shape(), x.shape()) != x.shape()) {
    throw ValueError(concat("a ", name, " of shape ", given->shape(),
                            " does not broadcast to the input's ", x.shape()));
  }
  return precision.widen(given, missing);
}

/// Adding +0 would change a -0, so a missing bias is -0.
Value affine(const Precision& precision, const Value& h, Parameter weight, Parameter bias) {
  const Value scale = fitted("weight", precision, h, weight, 1);
  return precision.narrow(fma(h, scale, fitted("bias", precision, h, bias, -0.0)));
}

Values layer_norm(const Value& input, Parameter weight, Parameter bias, const Axes& axes,
                  double eps) {
  const Precision precision(input);
  const Value x = precision.widen(input);
  const Value centre = mean(x, axes);
  const Value variance = var(x, axes);
  const Value rstd = rsqrt(variance + eps);
  const Value h = (x - centre) * rstd;
  return {affine(precision, h, along_axes(weight, x, axes), along_axes(bias, x, axes)), centre,
          rstd, variance};
}

Values layer_norm_gradient(const Value& grad, const Value& x, Parameter weight, const Value& centre,
                           const Value& saved_rstd, const Axes& axes) {
  const Precision precision(x);
  const Value g = precision.widen(grad);
  const Value rstd = precision.widen(saved_rstd);
  const Value h = (precision.widen(x) - precision.widen(centre)) * rstd;
  const Value u = g * precision.widen(along_axes(weight, x, axes), 1);
  const Value centred = u - mean(u, axes);
  return {precision.narrow(rstd * (centred - h * mean(u * h, axes))), g * h};
}

/// Batch norm in evaluation.
Value frozen_norm(const Value& x, Parameter weight, Parameter bias, const Value& centre,
                  const Value& variance, double eps) {
  const Precision precision(x);
  const Value rstd = rsqrt(precision.widen(variance) + eps);
  return affine(precision, (precision.widen(x) - precision.widen(centre)) * rstd, weight, bias);
}

Values frozen_norm_gradient(const Value& grad, const Value& x, Parameter weight,
                            const Value& centre, const Value& variance, double eps) {
  const Precision precision(x);
  const Value g = precision.widen(grad);
  const Value rstd = rsqrt(precision.widen(variance) + eps);
  return {precision.narrow(g * precision.widen(weight, 1) * rstd),
          g * ((precision.widen(x) - precision.widen(centre)) * rstd)};
}

/// `count` is the number of terms in each of the batch's statistics.
Values running_statistics(const Value& running_mean, const Value& running_variance,
                          const Value& centre, const Value& variance, double count,
                          double momentum) {
  const Value unbiased = variance * (count / (count - 1));
  return {lerp(running_mean, reshape(centre, running_mean.shape()), momentum),
          lerp(running_variance, reshape(unbiased, running_variance.shape()), momentum)};
}

Values rms_norm(const Value& input, Parameter weight, const Axes& axes, std::optional<double> eps) {
  const Precision precision(input);
  const double epsilon = precision.working() == DType::float64
                             ? std::numeric_limits<double>::epsilon()
                             : std::numeric_limits<float>::epsilon();
  const Value x = precision.widen(input);
  const Value rstd = rsqrt(mean(x * x, axes) + eps.value_or(epsilon));
  const Value h = x * rstd;
  return {precision.narrow(h * fitted("weight", precision, x, along_axes(weight, x, axes), 1)),
          rstd};
}

Values rms_norm_gradient(const Value& grad, const Value& x, Parameter weight,
                         const Value& saved_rstd, const Axes& axes) {
  const Precision precision(x);
  const Value g = precision.widen(grad);
  const Value rstd = precision.widen(saved_rstd);
  const Value h = precision.widen(x) * rstd;
  const Value u = g * precision.widen(along_axes(weight, x, axes), 1);
  return {precision.narrow(rstd * (u - h * mean(u * h, axes))), g * h};
}

}  // namespace

Layers norm_layers() {
  return {
      layer("layer_norm", layer_norm, {"x", "weight", "bias", "axis", "eps"}),
      layer("layer_norm_gradient", layer_norm_gradient,
            {"grad", "x", "weight", "mean", "rstd", "axis"}),
      layer("frozen_norm", frozen_norm, {"x", "weight", "bias", "mean", "variance", "eps"}),
      layer("frozen_norm_gradient", frozen_norm_gradient,
            {"grad", "x", "weight", "mean", "variance", "eps"}),
      layer("running_statistics", running_statistics,
            {"running_mean", "running_variance", "mean", "variance", "count", "momentum"}),
      layer("rms_norm", rms_norm, {"x", "weight", "axis", "eps"}),
      layer("rms_norm_gradient", rms_norm_gradient, {"grad", "x", "weight", "rstd", "axis"}),
  };
}

}  // namespace samebits::layers

namespace samebits::nn {

Tensor layer_norm(const View& x, const LayerNormOptions& options) {
  return entry_point("layer_norm", [&] {
    graph::Call call;
    const graph::Value input = call.input(x);
    const graph::Values results = layers::layer_norm(
        input, call.input(options.weight), call.input(options.bias), options.axis, options.eps);
    return call.finish(results[0], {}, options.device);
  });
}

Tensor rms_norm(const View& x, const RmsNormOptions& options) {
  return entry_point("rms_norm", [&] {
    graph::Call call;
    const graph::Value input = call.input(x);
    const graph::Values results =
        layers::rms_norm(input, call.input(options.weight), options.axis, options.eps);
    return call.finish(results[0], {}, options.device);
  });
}

}  // namespace samebits::nn
