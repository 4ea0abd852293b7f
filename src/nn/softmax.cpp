// Softmax and its kin, as in docs/recipes/matmul.md and docs/torch/layers.md.

#include "nn/softmax.hpp"

#include "core/entry_point.hpp"
#include "graph/program.hpp"
#include "samebits/softmax.hpp"

namespace samebits {
namespace layers {
namespace {

/// An empty axis has no largest element, and any shift serves it.
Value shift_of(const Value& x, const Axes& axes) {
  return x.size() == 0 ? sum(x, axes) : max(x, axes);
}

/// The axes are kept.
Value logsumexp(const Value& input, const Axes& axes, std::optional<DType> dtype) {
  const Precision precision(input, dtype);
  const Value x = precision.widen(input);
  const Value largest = shift_of(x, axes);
  const Value shift = where(equal(abs(largest), kInfinity), 0, largest);
  return precision.narrow(log(sum(exp(x - shift), axes)) + shift);
}

}  // namespace

Value softmax(const Value& input, const Axes& axes) {
  const Precision precision(input);
  const Value x = precision.widen(input);
  const Value powers = exp(x - shift_of(x, axes));
  return precision.narrow(powers / sum(powers, axes));
}

Value log_softmax(const Value& input, const Axes& axes) {
  const Precision precision(input);
  const Value x = precision.widen(input);
  const Value shifted = x - shift_of(x, axes);
  return precision.narrow(shifted - log(sum(exp(shifted), axes)));
}

Value safe_softmax(const Value& input, const Axes& axes) {
  const Precision precision(input);
  const Value x = precision.widen(input);
  // For such a row this divides zeros by one, which costs no pass over the other rows.
  const Value largest = shift_of(x, axes);
  const Value is_closed = equal(largest, -kInfinity);
  const Value powers = exp(x - where(is_closed, 0, largest));
  return precision.narrow(powers / where(is_closed, 1, sum(powers, axes)));
}

Value softmax_gradient(const Value& grad, const Value& result, const Axes& axes,
                       std::optional<DType> dtype) {
  const Precision precision(result, dtype);
  const Value g = precision.widen(grad);
  const Value y = precision.widen(result);
  return precision.narrow(y * (g - sum(g * y, axes)));
}

Value log_softmax_gradient(const Value& grad, const Value& y, const Axes& axes,
                           std::optional<DType> dtype) {
  const Precision precision(y, dtype);
  const Value g = precision.widen(grad);
  const Value total = sum(g, axes);
  return precision.narrow(g - exp(precision.widen(y)) * total);
}

Layers softmax_layers() {
  return {
      layer("softmax", softmax, {"x", "axis"}),
      layer("log_softmax", log_softmax, {"x", "axis"}),
      layer("safe_softmax", safe_softmax, {"x", "axis"}),
      layer("softmax_gradient", softmax_gradient, {"grad", "y", "axis", "dtype"}),
      layer("log_softmax_gradient", log_softmax_gradient, {"grad", "y", "axis", "dtype"}),
      layer("logsumexp", logsumexp, {"x", "axis", "dtype"}),
  };
}

}  // namespace layers

namespace {

/// Building the graph takes longer than a short row does, so a thread keeps its last program.
template <graph::Value (*kFormula)(const graph::Value&, const Axes&)>
Tensor along_axis(const View& x, const SoftmaxOptions& options) {
  struct Last {
    DType dtype;
    Shape shape;
    std::int64_t axis;
    graph::Program program;
  };
  thread_local std::optional<Last> last;
  if (!last || last->dtype != x.dtype() || last->shape != x.shape() || last->axis != options.axis) {
    const graph::Value y = kFormula(graph::Graph().input(x.dtype(), x.shape()), options.axis);
    last = {x.dtype(), x.shape(), options.axis, graph::Program({y})};
  }
  return run_as_function(last->program, {&x, 1}, options.out, options.device);
}

}  // namespace

Tensor softmax(const View& x, const SoftmaxOptions& options) {
  return entry_point("softmax", [&] { return along_axis<layers::softmax>(x, options); });
}

Tensor log_softmax(const View& x, const SoftmaxOptions& options) {
  return entry_point("log_softmax", [&] { return along_axis<layers::log_softmax>(x, options); });
}

}  // namespace samebits
