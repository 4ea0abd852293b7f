// The graph forms of selections and sorts.

#include "graph/indexing.hpp"
#include "nn/opaque.hpp"
#include "samebits/select.hpp"
#include "samebits/sort.hpp"

namespace samebits::layers {
namespace {

/// Without one, indices count through the whole array in C order.
using OneAxis = std::optional<std::int64_t>;

Shape with_axis_reduced(const Value& x, OneAxis axis) {
  return reduced_shape(x.shape(), resolve_axes(axis ? Axes(*axis) : Axes(), x.rank()), true);
}

/// `select(operand, device)` gives values and their indices, both of this shape.
template <class Select>
Values values_and_indices(std::string name, const Value& x, const Shape& shape, Select select) {
  const auto procedure = [=](const graph::Tensors& in, Device device) {
    const auto selected = select(in[0], device);
    return graph::Tensors{selected.values, selected.indices};
  };
  return opaque(x.graph(), std::move(name), {x}, {{x.dtype(), shape}, {DType::int64, shape}},
                procedure);
}

Values with_their_values(const Value& x, const Value& indices, std::int64_t axis) {
  return {gather(x, indices, axis, graph::Indices::trusted), indices};
}

template <bool kLargest>
Value index_of_extreme(const Value& x, OneAxis axis) {
  return opaque_of(kLargest ? "argmax" : "argmin", x, {DType::int64, with_axis_reduced(x, axis)},
                   [=](const Tensor& in, Device device) {
                     const ArgOptions options{.axis = axis, .keepdims = true, .device = device};
                     return kLargest ? argmax(in, options) : argmin(in, options);
                   });
}

template <bool kLargest>
Values extreme_with_index(const Value& x, std::int64_t axis) {
  return with_their_values(x, index_of_extreme<kLargest>(x, axis), axis);
}

template <bool kLargest>
Values running_extremes(const Value& x, std::int64_t axis) {
  return values_and_indices(kLargest ? "cummax" : "cummin", x, x.shape(),
                            [=](const Tensor& in, Device device) {
                              const RunningOptions options{axis, device};
                              return kLargest ? cummax(in, options) : cummin(in, options);
                            });
}

Values sorted_entries(const Value& x, std::int64_t axis, bool descending) {
  return with_their_values(x, sorting_order(x, axis, descending), axis);
}

Values most_frequent(const Value& x, OneAxis axis) {
  return values_and_indices("mode", x, with_axis_reduced(x, axis),
                            [=](const Tensor& in, Device device) {
                              return mode(in, {.axis = axis, .keepdims = true, .device = device});
                            });
}

Values kth_entry(const Value& x, std::int64_t k, OneAxis axis) {
  return values_and_indices("kthvalue", x, with_axis_reduced(x, axis),
                            [=](const Tensor& in, Device device) {
                              return kthvalue(in, k, {axis, true, device});
                            });
}

Values middle_entry(const Value& x, OneAxis axis) {
  return values_and_indices("median_low", x, with_axis_reduced(x, axis),
                            [=](const Tensor& in, Device device) {
                              return median_low(in, {axis, true, device});
                            });
}

}  // namespace

Value sorting_order(const Value& x, std::int64_t axis, bool descending) {
  return opaque_of("argsort", x, {DType::int64, x.shape()}, [=](const Tensor& in, Device device) {
    return argsort(in, {axis, descending, device});
  });
}

Values top_entries(const Value& x, std::int64_t k, std::int64_t axis, bool largest) {
  if (k < 0 || k > x.length(axis))
    throw ValueError(concat("k must be from 0 to ", x.length(axis), ", got ", k));
  Shape shape = x.rank() == 0 && k == 0 ? Shape{0} : x.shape();
  if (x.rank() > 0) shape[resolve_axis(axis, x.rank())] = k;
  return values_and_indices("topk", x, shape, [=](const Tensor& in, Device device) {
    return topk(in, k, {axis, largest, device});
  });
}

Value smallest_along(const Value& x, const Axes& axes) {
  const Shape shape = reduced_shape(x.shape(), resolve_axes(axes, x.rank()), true);
  return opaque_of("min", x, {x.dtype(), shape}, [=](const Tensor& in, Device device) {
    return samebits::min(in, {axes, true, device});
  });
}

Layers selection_layers() {
  return {
      layer("max", graph::max, {"x", "axis"}),
      layer("min", smallest_along, {"x", "axis"}),
      layer("argmax", index_of_extreme<true>, {"x", "axis"}),
      layer("argmin", index_of_extreme<false>, {"x", "axis"}),
      layer("max_with_index", extreme_with_index<true>, {"x", "axis"}),
      layer("min_with_index", extreme_with_index<false>, {"x", "axis"}),
      layer("cummax", running_extremes<true>, {"x", "axis"}),
      layer("cummin", running_extremes<false>, {"x", "axis"}),
      layer("sort", sorted_entries, {"x", "axis", "descending"}),
      layer("topk", top_entries, {"x", "k", "axis", "largest"}),
      layer("mode", most_frequent, {"x", "axis"}),
      layer("kthvalue", kth_entry, {"x", "k", "axis"}),
      layer("median_low", middle_entry, {"x", "axis"}),
  };
}

}  // namespace samebits::layers
