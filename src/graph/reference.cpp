#include "graph/reference.hpp"

#include "device/placement.hpp"
#include "ops/elementwise/backends.hpp"
#include "ops/matmul/backends.hpp"
#include "samebits/select.hpp"
#include "samebits/sum.hpp"

namespace samebits::graph {
namespace {

/// Nothing if an axis of the new shape would span two loops of `x` that do not merge.
std::optional<View> reshaped_in_place(const View& x, const Shape& shape) {
  Strides strides = contiguous_strides(shape);
  if (x.size() > 0) {
    const Extents loops = extents_of(x);
    int loop = loops.size() - 1;
    Extent left = loops[loop];
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      if (left.size == 1 && loop > 0) left = loops[--loop];
      if (left.size % shape[axis] != 0) return std::nullopt;
      strides[axis] = left.stride;
      left = {left.size / shape[axis], left.stride * shape[axis]};
    }
  }
  return View(x.location(), x.dtype(), shape, strides);
}

View restrided(const View& x, const Shape& shape, const Restride& how) {
  Location location = x.location();
  Strides strides = contiguous_strides(shape);
  if (element_count(shape) > 0) {
    for (int axis = 0; axis < x.rank(); ++axis)
      location.offset += how.start[axis] * x.strides()[axis];
    for (int axis = 0; axis < shape.size(); ++axis) {
      const auto [along, step] = how.strides[axis];
      strides[axis] = step == 0 || shape[axis] == 1 ? 0 : step * x.strides()[along];
    }
  }
  return {location, x.dtype(), shape, strides};
}

}  // namespace

void evaluate_map(int operation, DType working, const Tensors& operands, const Tensor& out,
                  Device device) {
  if (out.size() == 0) return;
  Placement(out, device)
      .run(ElementwiseTask{operation, working, operands, out, joint_loops(operands, out)});
}

void evaluate_contraction(const Tensors& operands, const Tensor& out, Device device,
                          std::array<int, 2> misalignments) {
  MatmulOptions options{.out = out, .device = device};
  if (operands.size() > 2) options.bias = operands[2];
  matmul_misaligned(operands[0], operands[1], options, misalignments);
}

Tensor evaluate_reduction(const Reduce& reduce, const View& x, DType dtype, Device device) {
  Shape list;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (has_axis(reduce.axes, axis)) list.push_back(axis);
  }
  const Axes axes(list);
  // An integer sum has its own type, which may not be asked for by name.
  const auto requested = dtype >= DType::float16 ? std::optional(dtype) : std::nullopt;
  switch (reduce.statistic) {
    case Statistic::sum:
      return samebits::sum(x, {axes, true, requested, device});
    case Statistic::mean:
      return samebits::mean(x, {axes, true, requested, device});
    case Statistic::var:
      return samebits::var(x, {axes, true, 0, requested, device});
    case Statistic::max:
      break;
  }
  return samebits::max(x, {axes, true, device});
}

Tensor evaluate_view(const Node& node, const Tensor& x) {
  const Shape shape = node.type.shape();
  if (const auto* how = node.as<Restride>()) return {restrided(x, shape, *how), x.owner()};
  if (const std::optional<View> view = reshaped_in_place(x, shape)) return {*view, x.owner()};
  return evaluate_view(node, to_device(x, x.device()));
}

std::optional<View> undo_view(const Node& node, const Shape& operand, const View& result) {
  if (node.as<Reshape>() != nullptr) return reshaped_in_place(result, operand);
  const auto* how = node.as<Restride>();
  if (how == nullptr || result.rank() != operand.size() || result.size() == 0) return std::nullopt;
  Strides strides = operand;
  AxisSet seen = 0;
  for (int axis = 0; axis < result.rank(); ++axis) {
    const auto [along, step] = how->strides[axis];
    if (step != 1 || has_axis(seen, along) || result.shape()[axis] != operand[along])
      return std::nullopt;
    seen |= AxisSet{1} << along;
    strides[along] = result.strides()[axis];
  }
  return View(result.location(), result.dtype(), operand, strides);
}

}  // namespace samebits::graph
