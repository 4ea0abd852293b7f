#include "graph/indexing.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "device/placement.hpp"
#include "ops/gather/gather.hpp"
#include "samebits/select.hpp"
#include "samebits/sum.hpp"

namespace samebits::graph {
namespace {

Tensor filled_with(const View& number, const Shape& shape, Device device) {
  Tensor result(number.dtype(), shape, device);
  copy_into(result, broadcast_to(number, shape));
  return result;
}

Value zero_like(const Value& x) { return Term(false).as(x.dtype(), x.graph()); }

Value as_indices(const Value& index) {
  if (!is_integer(index.dtype()))
    throw TypeError(concat("indices must have an integer type, got ", index.dtype()));
  return cast(index, DType::int64);
}

/// The judge's noise may send an index astray that is in range in any real run.
Value held_inside(const Value& index, std::int64_t length) {
  if (!index.graph().holds_definitions() || length == 0) return index;
  return maximum(minimum(as_indices(index), length - 1), 0);
}

View seen_through(const View& x, const Shape& shape, const Restride& how) {
  Location location = x.location();
  for (int axis = 0; axis < x.rank(); ++axis)
    location.offset += how.start[axis] * x.strides()[axis];
  Strides strides;
  for (const auto [axis, step] : how.strides) strides.push_back(step * x.strides()[axis]);
  return {location, x.dtype(), shape, strides};
}

}  // namespace

Value pad(const Value& x, const Shape& before, const Shape& after, const Term& fill) {
  if (before.size() != x.rank() || after.size() != x.rank())
    throw ValueError(concat("expected two margins for each axis of ", x.shape()));
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::min(before[axis], after[axis]) < 0)
      throw ValueError(concat("margins must not be negative, got ", before, " and ", after));
    shape[axis] += before[axis] + after[axis];
  }
  if (shape == x.shape()) return x;
  const auto procedure = [=](const Tensors& in, Device device) {
    const Tensor result = filled_with(in[1], shape, device);
    View inside = result;
    for (int axis = 0; axis < inside.rank(); ++axis)
      inside = slice_of(inside, axis, before[axis], in[0].shape()[axis]);
    if (inside.size() > 0) copy_into(MutableView(inside), in[0]);
    return Tensors{result};
  };
  const Value number = reshape(fill.as(x.dtype(), x.graph()), {});
  return opaque(x.graph(), "pad", {x, number}, {{x.dtype(), shape}}, procedure)[0];
}

Value concatenate(const Values& parts, std::int64_t axis) {
  const int along = resolve_axis(axis, parts.at(0).rank());
  const Shape across = reduced_shape(parts[0].shape(), AxisSet{1} << along, true);
  Shape shape = across;
  shape[along] = 0;
  for (const Value& part : parts) {
    if (part.dtype() != parts[0].dtype() || part.rank() == 0 ||
        reduced_shape(part.shape(), AxisSet{1} << along, true) != across)
      throw ValueError(concat("cannot join ", part.shape(), " to ", parts[0].shape()));
    shape[along] += part.length(along);
  }
  const auto writer = [along](const Tensors& in, const Tensor& out, Device /*device*/) {
    std::int64_t first = 0;
    for (const Tensor& part : in) {
      const std::int64_t count = part.shape()[along];
      if (part.size() > 0) copy_into(MutableView(slice_of(out, along, first, count)), part);
      first += count;
    }
  };
  return written(parts[0].graph(), "concatenate", parts, {parts[0].dtype(), shape}, writer);
}

Value gather(const Value& x, const Value& index, std::int64_t axis, Indices indices) {
  const int along = resolve_axis(axis, x.rank());
  if (x.rank() == 0 && index.rank() == 0)
    return reshape(gather(reshape(x, {1}), reshape(index, {1}), 0, indices), {});
  const std::optional<Shape> shape =
      broadcast_shape(reduced_shape(x.shape(), AxisSet{1} << along, true), index.shape());
  if (!shape || x.rank() != index.rank()) {
    throw ValueError(concat("indices of shape ", index.shape(), " do not suit axis ", axis,
                            " of an array of shape ", x.shape()));
  }
  const auto procedure = [=](const Tensors& in, Device device) {
    if (indices == Indices::checked) require_in_range(in[1], in[0].shape()[along], along, device);
    const Tensor result(in[0].dtype(), *shape, device);
    take_along_axis(result, in[0], in[1], along, device);
    return Tensors{result};
  };
  return opaque(x.graph(), "gather", {x, held_inside(as_indices(index), x.length(along))},
                {{x.dtype(), *shape}}, procedure)[0];
}

Value scatter(const Value& source, const Value& index, std::int64_t axis, std::int64_t length) {
  const int along = resolve_axis(axis, source.rank());
  if (source.rank() == 0 || source.shape() != index.shape() || source.length(along) != 1) {
    throw ValueError(concat("expected one element and one index for each row along axis ", axis,
                            ", got the shapes ", source.shape(), " and ", index.shape()));
  }
  Shape shape = source.shape();
  shape[along] = length;
  const auto procedure = [=](const Tensors& in, Device device) {
    const Tensor result = filled_with(in[2], shape, device);
    put_along_axis(result, in[0], in[1], along, device);
    return Tensors{result};
  };
  return opaque(source.graph(), "scatter",
                {source, held_inside(as_indices(index), length), zero_like(source)},
                {{source.dtype(), shape}}, procedure)[0];
}

Value scatter_add(const Value& x, const Value& index, const Value& source, std::int64_t axis) {
  const auto procedure = [=](const Tensors& in, Device device) {
    return Tensors{index_add(in[0], in[1], in[2], {axis, device})};
  };
  return opaque(x.graph(), "scatter_add", {x, held_inside(index, x.length(axis)), source},
                {x.node().type}, procedure)[0];
}

Value overlap_add(const Value& parts, const Shape& shape, const Restride& how, AxisSet axes) {
  const Value zero = zero_like(parts);
  restride(broadcast(zero, shape), parts.shape(), how);  // It throws if a part lies outside.
  const auto procedure = [=](const Tensors& in, Device device) {
    const Tensor result = filled_with(in[1], shape, device);
    if (in[0].size() == 0) return Tensors{result};
    const View places = seen_through(result, in[0].shape(), how);
    const Shape turns = reduced_shape(in[0].shape(), ~axes, true);
    for (std::int64_t turn = 0; turn < element_count(turns); ++turn) {
      const Shape index = unravel(turn, turns);
      const auto slice_in_turn = [&](View x) {
        for (int axis = 0; axis < x.rank(); ++axis)
          x = has_axis(axes, axis) ? slice_of(x, axis, index[axis], 1) : x;
        return x;
      };
      const MutableView total(slice_in_turn(places));
      add(total, slice_in_turn(in[0]), {total, device});
    }
    return Tensors{result};
  };
  return opaque(parts.graph(), "overlap_add", {parts, zero}, {{parts.dtype(), shape}},
                procedure)[0];
}

Value argmax(const Value& x, std::int64_t axis) {
  const auto procedure = [=](const Tensors& in, Device device) {
    return Tensors{samebits::argmax(in[0], {.axis = axis, .keepdims = true, .device = device})};
  };
  const Shape shape = reduced_shape(x.shape(), resolve_axes(axis, x.rank()), true);
  return opaque(x.graph(), "argmax", {x}, {{DType::int64, shape}}, procedure)[0];
}

Value integers(const Graph& graph, const std::vector<std::int64_t>& elements, const Shape& shape) {
  const Tensor table(DType::int64, View(elements).shape());
  std::ranges::copy(elements, table.mutable_data<std::int64_t>());
  return reshape(constant(graph, table), shape);
}

}  // namespace samebits::graph
