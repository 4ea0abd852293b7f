// Squared error, the negative log-likelihood and cross-entropy.

#include "core/entry_point.hpp"
#include "graph/indexing.hpp"
#include "graph/program.hpp"
#include "nn/layer.hpp"
#include "nn/softmax.hpp"
#include "ops/gather/gather.hpp"
#include "samebits/nn.hpp"

namespace samebits::layers {
namespace {

using nn::Reduction;
using ReductionName = std::optional<std::string_view>;

constexpr std::array<std::string_view, 3> kReductionNames = {"none", "mean", "sum"};
constexpr std::int64_t kUsualIgnoreIndex = -100;

Reduction reduction_named(ReductionName name) {
  return parse_choice<Reduction>("reduction", name.value_or("mean"), kReductionNames);
}

Value reduced_loss(const Value& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  return reshape(reduction == Reduction::mean ? mean(losses, {}) : sum(losses, {}), {});
}

Value mse_loss(const Value& x, const Value& target, ReductionName reduction,
               std::optional<DType> dtype) {
  const Precision precision(x, dtype);
  const Value d = precision.widen(x) - precision.widen(target);
  return precision.narrow(reduced_loss(d * d, reduction_named(reduction)));
}

Value mse_loss_gradient(const Value& grad, const Value& x, const Value& target,
                        ReductionName reduction, std::optional<DType> dtype) {
  const Precision precision(x, dtype);
  const bool is_mean = reduction_named(reduction) == Reduction::mean;
  const double count = is_mean ? static_cast<double>(std::max<std::int64_t>(x.size(), 1)) : 1;
  const Value d = precision.widen(x) - precision.widen(target);
  return precision.narrow(d * precision.widen(grad) * (2 / count));
}

/// Of [class] or [sample, class, ...], counted from the end.
std::int64_t class_axis(std::int64_t rank) {
  if (rank < 1) throw ValueError("the input needs an axis of classes");
  return std::min<std::int64_t>(rank - 1, 1) - rank;
}

/// With length 1 along the classes, or without that axis.
Shape shape_of_losses(const Value& x, bool keepdims) {
  return reduced_shape(x.shape(), resolve_axes(class_axis(x.rank()), x.rank()), keepdims);
}

/// The weights, in a shape that broadcasts to `x`.
std::optional<Value> along_classes(const std::optional<Value>& weight, const Value& x) {
  if (!weight) return {};
  const std::int64_t axis = class_axis(x.rank());
  if (!is_real_floating(weight->dtype()))
    throw TypeError(concat("weight must have a real floating type, got ", weight->dtype()));
  if (weight->shape() != Shape{x.length(axis)}) {
    throw ValueError(concat("expected a weight for each of the ", x.length(axis),
                            " classes, got shape ", weight->shape()));
  }
  Shape shape = x.shape();
  std::ranges::fill(shape, 1);
  shape[x.rank() + static_cast<int>(axis)] = x.length(axis);
  return reshape(*weight, shape);
}

/// The targets as int64, in a shape that broadcasts to `x`.
Value beside_classes(const Value& target, const Value& x) {
  if (!is_integer(target.dtype()))
    throw TypeError(concat("classes must have an integer type, got ", target.dtype()));
  const Shape expected = shape_of_losses(x, false);
  if (target.shape() != expected && !(x.rank() == 1 && target.size() == 1)) {
    throw ValueError(concat("an input of shape ", x.shape(), " expects classes of shape ", expected,
                            ", got ", target.shape()));
  }
  return reshape(cast(target, DType::int64), shape_of_losses(x, true));
}

/// The targets, with class 0 for those that are ignored. It throws IndexError as the graph runs.
Value checked_classes(const Value& target, std::int64_t classes, std::int64_t ignore_index) {
  const auto procedure = [=](const graph::Tensors& in, Device device) {
    if (const std::optional<std::string> stray = index_out_of_range(in[0], classes, device))
      throw IndexError(concat("Target ", *stray, " is out of bounds for ", classes, " classes"));
    return graph::Tensors{in[0]};
  };
  const Value given = where(equal(target, ignore_index), 0, target);
  return opaque(target.graph(), "checked_classes", {given}, {given.node().type}, procedure)[0];
}

/// With the axis of the classes kept, and the weights in the working type.
struct Targets {
  Precision precision;
  std::int64_t axis;
  Value is_ignored, classes, weights, total;

  static Targets of(const Value& x, const Value& target, const std::optional<Value>& weight,
                    std::int64_t ignore_index) {
    const Precision precision(x);
    const std::int64_t axis = class_axis(x.rank());
    const Value given = beside_classes(target, x);
    const Value is_ignored = equal(given, ignore_index);
    const Value classes = checked_classes(given, x.length(axis), ignore_index);
    std::optional<Value> own = along_classes(weight, x);
    if (own) own = gather(*own, classes, axis, graph::Indices::trusted);
    const Value weights = where(is_ignored, 0, precision.widen(own, 1));
    return {precision, axis, is_ignored, classes, weights, reshape(sum(weights, {}), {})};
  }
};

/// The loss, and the total weight of its targets.
Values nll_loss(const Value& x, const Value& target, const std::optional<Value>& weight,
                ReductionName reduction, std::optional<std::int64_t> ignore_index) {
  const auto [precision, axis, is_ignored, classes, weights, total] =
      Targets::of(x, target, weight, ignore_index.value_or(kUsualIgnoreIndex));
  const Value terms = precision.widen(gather(x, classes, axis, graph::Indices::trusted)) * weights;
  const Reduction how = reduction_named(reduction);
  Value loss = how == Reduction::none
                   ? reshape(where(is_ignored, 0, -terms), shape_of_losses(x, false))
                   : -reshape(sum(where(is_ignored, 0, terms), {}), {});
  if (how == Reduction::mean) loss = loss / total;
  return {precision.narrow(loss), precision.narrow(total)};
}

Value nll_loss_gradient(const Value& grad, const Value& x, const Value& target,
                        const std::optional<Value>& weight, ReductionName reduction,
                        std::optional<std::int64_t> ignore_index) {
  const auto [precision, axis, is_ignored, classes, weights, total] =
      Targets::of(x, target, weight, ignore_index.value_or(kUsualIgnoreIndex));
  const Reduction how = reduction_named(reduction);
  Value g = reshape(precision.widen(grad), how == Reduction::none ? weights.shape() : Shape());
  if (how == Reduction::mean) g = g / total;
  const Value slopes = precision.narrow(where(is_ignored, 0, -(g * weights)));
  return scatter(slopes, classes, axis, x.length(axis));
}

/// One step of cross-entropy. Unlike in other layers, each is rounded to its operands' common type.
Value stored(int operation, const Value& x, const Term& y) {
  const bool is_mixed = y.value() != nullptr && is_real_floating(y.value()->dtype()) &&
                        y.value()->dtype() != x.dtype();
  const DType type =
      is_mixed ? std::max({x.dtype(), y.value()->dtype(), DType::float32}) : x.dtype();
  const Precision precision(x, type);
  return precision.narrow(graph::map(operation, {precision.widen(x), precision.widen(y)}));
}

Value weighted(const Value& x, const std::optional<Value>& weight) {
  return weight ? stored(SB_MULTIPLY, x, *weight) : x;
}

/// The loss of each sample against probabilities.
Value soft_losses(const Value& logs, Value target, const std::optional<Value>& weight,
                  double smoothing) {
  const std::int64_t axis = class_axis(logs.rank());
  if (smoothing > 0) {
    target = stored(SB_ADD, stored(SB_MULTIPLY, target, 1 - smoothing),
                    smoothing / static_cast<double>(logs.length(axis)));
  }
  const Value losses = -sum(weighted(stored(SB_MULTIPLY, logs, target), weight), axis);
  return reshape(losses, shape_of_losses(logs, false));
}

/// The number of targets that count, or their weight in its own type.
Value weight_of_targets(const Value& target, const Value& is_ignored,
                        const std::optional<Value>& weight) {
  if (!weight) return sum(!is_ignored, {});
  const Value weights = gather(*weight, where(is_ignored, 0, target), class_axis(target.rank()));
  return sum(where(is_ignored, -0.0, weights), {});
}

/// The loss against all classes alike, with every axis kept.
Value uniform_loss(const Value& logs, const Value& target, const std::optional<Value>& weight,
                   Reduction reduction, std::int64_t ignore_index) {
  const Value is_ignored = equal(target, ignore_index);
  Value losses = -where(is_ignored, 0, sum(weighted(logs, weight), class_axis(logs.rank())));
  if (reduction == Reduction::none) return losses;
  if (reduction == Reduction::sum) return sum(losses, {});
  return stored(SB_DIVIDE, sum(losses, {}), weight_of_targets(target, is_ignored, weight));
}

Value cross_entropy(const Value& x, const Value& target, const std::optional<Value>& weight,
                    ReductionName reduction, std::optional<std::int64_t> ignored,
                    std::optional<double> label_smoothing) {
  const std::int64_t axis = class_axis(x.rank());
  const std::int64_t ignore_index = ignored.value_or(kUsualIgnoreIndex);
  const double smoothing = label_smoothing.value_or(0);
  if (!(smoothing >= 0 && smoothing <= 1))
    throw ValueError(concat("label_smoothing must be from 0 to 1, got ", smoothing));
  const Value logs = log_softmax(x, axis);
  const Reduction how = reduction_named(reduction);
  const std::optional<Value> by_class = along_classes(weight, x);
  if (is_real_floating(target.dtype())) {
    if (target.shape() != x.shape()) {
      throw ValueError(concat("probabilities must have the input's shape ", x.shape(), ", got ",
                              target.shape(), "; classes must have an integer type"));
    }
    if (ignore_index >= 0)
      throw ValueError("ignore_index is for classes, but the target holds probabilities");
    return reduced_loss(soft_losses(logs, target, by_class, smoothing), how);
  }
  Value loss = nll_loss(logs, target, weight, reduction, ignore_index)[0];
  if (smoothing == 0) return loss;
  const Value spread = uniform_loss(logs, beside_classes(target, x), by_class, how, ignore_index);
  return stored(SB_ADD, stored(SB_MULTIPLY, loss, 1 - smoothing),
                stored(SB_MULTIPLY, reshape(spread, loss.shape()),
                       smoothing / static_cast<double>(x.length(axis))));
}

}  // namespace

Layers loss_layers() {
  return {
      layer("mse_loss", mse_loss, {"x", "target", "reduction", "dtype"}),
      layer("mse_loss_gradient", mse_loss_gradient, {"grad", "x", "target", "reduction", "dtype"}),
      layer("nll_loss", nll_loss, {"x", "target", "weight", "reduction", "ignore_index"}),
      layer("nll_loss_gradient", nll_loss_gradient,
            {"grad", "x", "target", "weight", "reduction", "ignore_index"}),
      layer("cross_entropy", cross_entropy,
            {"x", "target", "weight", "reduction", "ignore_index", "label_smoothing"}),
  };
}

}  // namespace samebits::layers

namespace samebits::nn {

Tensor cross_entropy(const View& x, const View& target, const CrossEntropyOptions& options) {
  return entry_point("cross_entropy", [&] {
    graph::Call call;
    const graph::Value logits = call.input(x);
    return call.finish(
        layers::cross_entropy(logits, call.input(target), call.input(options.weight),
                              layers::kReductionNames.at(static_cast<int>(options.reduction)),
                              options.ignore_index, options.label_smoothing),
        {}, options.device);
  });
}

}  // namespace samebits::nn
