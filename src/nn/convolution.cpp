// Convolutions, as matrix products over their windows.

#include "nn/convolution.hpp"

#include <numeric>

#include "core/entry_point.hpp"
#include "graph/program.hpp"
#include "samebits/nn.hpp"

namespace samebits::layers {
namespace {

using Setting = std::optional<Shape>;

/// [sample, channel, ...] as [channel, sample, ...], or back.
Value swap_first_axes(const Value& x) {
  Shape order = x.shape();
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[1]);
  return permute(x, order);
}

Shape kernel_of(const Value& weight) {
  if (weight.rank() < 3 || weight.rank() > 5) {
    throw ValueError(concat("weight must have two axes of channels and one to three of the ",
                            "kernel, got shape ", weight.shape()));
  }
  return grid_of(weight);
}

Convolution convolution_of(const Value& weight, const Setting& stride, const Setting& padding,
                           const Setting& dilation, std::optional<std::int64_t> groups) {
  return {weight, Sliding(kernel_of(weight), stride, padding, dilation), groups.value_or(1)};
}

void require_input(const Convolution& of, const Value& x, std::int64_t channels) {
  const Value& weight = of.weight();
  if (!is_real_floating(x.dtype()) || x.dtype() != weight.dtype()) {
    throw TypeError(concat("the input and weight must have one real floating type, got ", x.dtype(),
                           " and ", weight.dtype()));
  }
  if (x.rank() != weight.rank() || x.length(1) != channels) {
    throw ValueError(concat("a weight of shape ", weight.shape(), " with groups=", of.groups(),
                            " expects samples of ", channels, " channels and ", of.sliding().rank(),
                            " more axes, got an input of shape ", x.shape()));
  }
}

void require_bias(const Value& weight, const std::optional<Value>& bias, std::int64_t channels) {
  if (bias && bias->dtype() != weight.dtype())
    throw TypeError(concat("bias is ", bias->dtype(), " but weight is ", weight.dtype()));
  if (bias && bias->shape() != Shape{channels})
    throw ValueError(concat("bias must have shape [", channels, "], got ", bias->shape()));
}

Value convolution(const Value& x, const Value& weight, const std::optional<Value>& bias,
                  const Setting& stride, const Setting& padding, const Setting& dilation,
                  std::optional<std::int64_t> groups) {
  const Convolution of = convolution_of(weight, stride, padding, dilation, groups);
  const bool is_one_sample = x.rank() == weight.rank() - 1;
  const Value samples = is_one_sample ? reshape(x, joined({1}, x.shape())) : x;
  require_input(of, samples, of.fine_channels());
  require_bias(weight, bias, of.coarse_channels());
  const Value y = to_coarse_by_tiles(of, samples, of.sliding().counts(grid_of(samples)), bias);
  return is_one_sample ? reshape(y, from_axis(y.shape(), 1)) : y;
}

Value transposed_convolution(const Value& x, const Value& weight, const std::optional<Value>& bias,
                             const Setting& stride, const Setting& padding, const Setting& dilation,
                             std::optional<std::int64_t> groups, const Setting& output_padding) {
  const Convolution of = convolution_of(weight, stride, padding, dilation, groups);
  require_input(of, x, of.coarse_channels());
  require_bias(weight, bias, of.fine_channels());
  const Sliding& sliding = of.sliding();
  Shape fine = per_axis("output_padding", output_padding.value_or(Shape{0}), sliding.rank(), 0);
  Shape by_channel = {of.fine_channels()};
  for (int axis = 0; axis < fine.size(); ++axis) {
    fine[axis] += sliding.reach(axis, x.length(2 + axis)) - 2 * sliding.padding[axis];
    if (fine[axis] < 0)
      throw ValueError(concat("padding ", sliding.padding, " leaves nothing of the result"));
    by_channel.push_back(1);
  }
  const Precision precision(x);
  const Value y = to_fine_by_tiles(of, x, fine);
  return precision.narrow(bias ? y + reshape(precision.widen(*bias), by_channel) : y);
}

/// For x, the weight and the bias.
Values convolution_gradient(const Value& grad, const Value& x, const Value& weight,
                            const Setting& stride, const Setting& padding, const Setting& dilation,
                            std::optional<std::int64_t> groups, std::optional<bool> transposed) {
  const Convolution of = convolution_of(weight, stride, padding, dilation, groups);
  const bool goes_to_fine = transposed.value_or(false);
  const Value& fine = goes_to_fine ? grad : x;
  const Value& coarse = goes_to_fine ? x : grad;
  require_input(of, fine, of.fine_channels());
  require_input(of, coarse, of.coarse_channels());
  if (fine.length(0) != coarse.length(0))
    throw ValueError(concat("a gradient of shape ", grad.shape(), " does not suit ", x.shape()));
  const Value of_x = goes_to_fine ? to_coarse_by_tiles(of, grad, grid_of(x))
                                  : to_fine_by_tiles(of, grad, grid_of(x));
  Shape all_but_channels = {0};
  for (int axis = 2; axis < grad.rank(); ++axis) all_but_channels.push_back(axis);
  return {cast(of_x, x.dtype()), to_weight_by_tiles(of, fine, coarse),
          reshape(sum(grad, Axes(all_but_channels)), {grad.length(1)})};
}

}  // namespace

Convolution::Convolution(const Value& weight, const Sliding& sliding, std::int64_t groups)
    : weight_(weight), sliding_(sliding), groups_(groups) {
  if (groups_ < 1 || weight.length(0) % groups_ != 0) {
    throw ValueError(concat("groups must be a positive divisor of the weight's first length ",
                            weight.length(0), ", got ", groups_));
  }
}

Value Convolution::filters() const {
  return reshape(weight_, {groups_, coarse_channels() / groups_, depth()});
}

Value Convolution::columns(const Value& fine, const Shape& coarse, std::int64_t first) const {
  Shape reached = coarse;
  reached[0] += first;
  graph::Restride steps = steps_of_windows();
  steps.start[2] = first * sliding_.stride[0];
  const Value windows =
      restride(sliding_.padded(fine, reached, 0), shape_of_windows(fine.length(0), coarse), steps);
  return reshape(windows, {groups_, depth(), fine.length(0) * element_count(coarse)});
}

Value Convolution::rows(const Value& coarse) const {
  const std::int64_t places = coarse.length(0) * element_count(grid_of(coarse));
  return reshape(swap_first_axes(coarse), {groups_, coarse_channels() / groups_, places});
}

Value Convolution::to_coarse(const Value& fine, const Shape& coarse, std::optional<Value> bias,
                             std::int64_t first) const {
  if (bias) bias = reshape(*bias, {groups_, coarse_channels() / groups_, 1});
  const Value product = matmul(filters(), columns(fine, coarse, first), bias);
  return swap_first_axes(reshape(product, joined({coarse_channels(), fine.length(0)}, coarse)));
}

Value Convolution::to_fine(const Value& coarse, const Shape& fine) const {
  const Precision precision(coarse);
  const Value parts = reshape(matmul(transposed(precision.widen(filters())), rows(coarse)),
                              shape_of_windows(coarse.length(0), grid_of(coarse)));
  Shape padded = {coarse.length(0), fine_channels()};
  for (int axis = 0; axis < fine.size(); ++axis)
    padded.push_back(fine[axis] + 2 * sliding_.padding[axis]);
  const AxisSet of_kernel = ((AxisSet{1} << fine.size()) - 1) << 1;
  Value totals = overlap_add(parts, padded, steps_of_windows(), of_kernel);
  for (int axis = 0; axis < fine.size(); ++axis)
    totals = slice(totals, 2 + axis, sliding_.padding[axis], fine[axis]);
  return totals;
}

Value Convolution::to_weight(const Value& fine, const Value& coarse) const {
  return reshape(matmul(rows(coarse), transposed(columns(fine, grid_of(coarse)))), weight_.shape());
}

Shape Convolution::shape_of_windows(std::int64_t samples, const Shape& coarse) const {
  return joined(joined({fine_channels()}, sliding_.kernel), joined({samples}, coarse));
}

graph::Restride Convolution::steps_of_windows() const {
  graph::Restride how{per_axis("start", {0}, weight_.rank(), 0), {{1, 1}}};
  sliding_.append_places(how, 2);
  how.strides.push_back({0, 1});
  sliding_.append_windows(how, 2);
  return how;
}

Layers convolution_layers() {
  return {
      layer("convolution", convolution,
            {"x", "weight", "bias", "stride", "padding", "dilation", "groups"}),
      layer("transposed_convolution", transposed_convolution,
            {"x", "weight", "bias", "stride", "padding", "dilation", "groups", "output_padding"}),
      layer("convolution_gradient", convolution_gradient,
            {"grad", "x", "weight", "stride", "padding", "dilation", "groups", "transposed"}),
  };
}

}  // namespace samebits::layers

namespace samebits::nn {

Tensor convolution(const View& x, const View& weight, const ConvolutionOptions& options) {
  return entry_point("convolution", [&] {
    graph::Call call;
    const graph::Value samples = call.input(x);
    return call.finish(
        layers::convolution(samples, call.input(weight), call.input(options.bias), options.stride,
                            options.padding, options.dilation, options.groups),
        {}, options.device);
  });
}

}  // namespace samebits::nn
