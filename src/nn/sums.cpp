// The graph forms of the sums that are not reductions of a graph, and what is made of them.

#include "device/placement.hpp"
#include "graph/indexing.hpp"
#include "nn/opaque.hpp"
#include "ops/sum/reduction.hpp"
#include "samebits/sum.hpp"

namespace samebits::layers {
namespace {

graph::ArrayType type_of_statistic(int statistic, const Value& x, const Axes& axes,
                                   std::optional<DType> dtype = {}) {
  return {result_dtype(statistic, x.dtype(), dtype),
          reduced_shape(x.shape(), resolve_axes(axes, x.rank()), true)};
}

bool shows_steps(const Value& x) {
  return x.graph().holds_definitions() && is_real_floating(x.dtype()) && x.size() > 0;
}

template <int kStatistic>
Value corrected_spread(const Value& x, const Axes& axes, double correction) {
  if (shows_steps(x)) {
    const Precision precision(x);
    const Value plain = var(precision.widen(x), axes);
    const auto count = static_cast<double>(x.size()) / static_cast<double>(plain.size());
    const Value corrected = plain * (count > correction ? count / (count - correction) : kNan);
    return precision.narrow(kStatistic == SB_VAR ? corrected : sqrt(corrected));
  }
  return opaque_of(kStatistic == SB_VAR ? "var" : "std", x, type_of_statistic(kStatistic, x, axes),
                   [=](const Tensor& in, Device device) {
                     const VarOptions options{axes, true, correction, {}, device};
                     return kStatistic == SB_VAR ? var(in, options) : samebits::std(in, options);
                   });
}

Value vector_norm(const Value& x, double order, const Axes& axes, std::optional<DType> dtype) {
  const graph::ArrayType type = type_of_statistic(SB_NORM, x, axes, dtype);
  if (order == 2 && shows_steps(x)) {
    const Value wide = Precision(x, std::max(x.dtype(), type.dtype)).widen(x);
    return cast(sqrt(sum(wide * wide, axes)), type.dtype);
  }
  if (order == 2) {
    return opaque_of("norm", x, type, [=](const Tensor& in, Device device) {
      return norm(in, {axes, true, dtype, device});
    });
  }
  if (order == 1) return sum(abs(x), axes, type.dtype);
  if (std::abs(order) == kInfinity)
    return cast(order > 0 ? max(abs(x), axes) : smallest_along(abs(x), axes), type.dtype);
  const Precision precision(x, type.dtype);
  const Value sizes = precision.widen(abs(x));
  if (order == 0) return precision.narrow(sum(!equal(sizes, 0), axes));
  return precision.narrow(pow(sum(pow(sizes, order), axes), 1 / order));
}

Value sum_of_numbers(const Value& x, const Axes& axes, std::optional<DType> dtype) {
  return sum(where(is_nan(x), 0, x), axes, dtype);
}

/// Along the last axis, which is dropped.
Value exact_dot(const Value& x, const Value& y) {
  const std::optional<Shape> shape = broadcast_shape(x.shape(), y.shape());
  if (!shape || shape->empty())
    throw ValueError(concat("shapes ", x.shape(), " and ", y.shape(), " have no dot product"));
  const graph::ArrayType type(result_dtype(SB_DOT, x.dtype(), {}),
                              Shape(shape->begin(), shape->end() - 1));
  if (shows_steps(x)) {
    const Precision precision(x);
    return reshape(precision.narrow(sum(precision.widen(x) * precision.widen(y), -1)),
                   type.shape());
  }
  const auto procedure = [](const graph::Tensors& in, Device device) {
    return graph::Tensors{vecdot(in[0], in[1], {.device = device})};
  };
  return opaque(x.graph(), "vecdot", {x, y}, {type}, procedure)[0];
}

/// `x`, the places in it and the source are vectors. A place without terms keeps its element.
Value scatter_mean(const Value& x, const Value& places, const Value& source, bool include_self) {
  const Precision precision(x);
  const Value none = broadcast(Term(0).as(DType::int64, x.graph()), x.shape());
  const Value one = Term(1).as(DType::int64, x.graph());
  const Value counts = scatter_add(none, places, broadcast(one, places.shape()), 0);
  const Value start = include_self ? precision.widen(x) : broadcast(precision.widen(0), x.shape());
  const Value totals = scatter_add(start, places, precision.widen(source), 0);
  const Value means = totals / precision.widen(counts + (include_self ? 1 : 0));
  return where(counts, precision.narrow(means), x);
}

/// A negative `padding` names no row.
Value embedding_gradient(const Value& grad, const Value& indices, std::int64_t count,
                         std::int64_t padding, bool by_frequency) {
  if (padding >= count) throw IndexError(concat("there is no row ", padding, " among ", count));
  const Value places = reshape(indices, {indices.size()});
  const Value rows = reshape(grad, {indices.size(), grad.length(-1)});
  const Value zeros = broadcast(Term(0).as(grad.dtype(), grad.graph()), {count, grad.length(-1)});
  // Clearing one row afterwards spares a pass over all the others.
  const auto procedure = [=](const graph::Tensors& in, Device device) {
    const Tensor totals = index_add(in[0], in[1], in[2], {.device = device});
    if (padding >= 0)
      copy_into(MutableView(slice_of(totals, 0, padding, 1)), slice_of(in[0], 0, padding, 1));
    return graph::Tensors{totals};
  };
  Value totals = opaque(grad.graph(), "embedding_gradient", {zeros, places, rows},
                        {zeros.node().type}, procedure)[0];
  if (!by_frequency) return totals;
  const auto filled = [&](int number, std::int64_t length) {
    return broadcast(Term(number).as(DType::int64, grad.graph()), {length, 1});
  };
  const Value none = filled(0, count);
  const Value uses = scatter_add(none, places, filled(1, indices.size()), 0);
  return totals / cast(maximum(uses, 1), totals.dtype());
}

}  // namespace

Value prefix_sums(const Value& x, std::int64_t axis, std::optional<DType> dtype) {
  return opaque_of("cumsum", x, {result_dtype(SB_SUM, x.dtype(), dtype), x.shape()},
                   [=](const Tensor& in, Device device) {
                     return cumsum(in, {.axis = axis, .dtype = dtype, .device = device});
                   });
}

Layers sum_layers() {
  return {
      layer("var", corrected_spread<SB_VAR>, {"x", "axis", "correction"}),
      layer("std", corrected_spread<SB_STD>, {"x", "axis", "correction"}),
      layer("vector_norm", vector_norm, {"x", "order", "axis", "dtype"}),
      layer("nansum", sum_of_numbers, {"x", "axis", "dtype"}),
      layer("vecdot", exact_dot, {"x", "y"}),
      layer("cumsum", prefix_sums, {"x", "axis", "dtype"}),
      layer("index_add", graph::scatter_add, {"x", "index", "source", "axis"}),
      layer("scatter_mean", scatter_mean, {"x", "places", "source", "include_self"}),
      layer("embedding_gradient", embedding_gradient,
            {"grad", "indices", "count", "padding", "by_frequency"}),
  };
}

}  // namespace samebits::layers
