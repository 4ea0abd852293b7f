#pragma once

// The definition of each kind of node, by the operations that the library already has.

#include "graph/graph.hpp"

namespace samebits::graph {

inline bool has_cpu_kernels(Device device) {
  return device.is_host() && device.kind() != Device::Kind::reference;
}

/// Converts the operands to `working`, applies a primitive, and converts to the type of `out`. An
/// operand with one element may be on the host.
void evaluate_map(int operation, DType working, const Tensors& operands, const Tensor& out,
                  Device device);

void evaluate_contraction(const Tensors& operands, const Tensor& out, Device device,
                          std::array<int, 2> misalignments = {});

Tensor evaluate_reduction(const Reduce& reduce, const View& x, DType dtype, Device device);

/// A Restride, or a Reshape, which copies if the strides of `x` allow no view.
Tensor evaluate_view(const Node& node, const Tensor& x);

/// The view of the same memory that `node` would turn into `result`, if there is one.
std::optional<View> undo_view(const Node& node, const Shape& operand, const View& result);

}  // namespace samebits::graph
