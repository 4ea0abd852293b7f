#pragma once

// The graph forms of public operations that are never fused. Each keeps the axes that it reduces.

#include "nn/layer.hpp"

namespace samebits::layers {

Value sorting_order(const Value& x, std::int64_t axis, bool descending);

/// The values and their indices.
Values top_entries(const Value& x, std::int64_t k, std::int64_t axis, bool largest);

Value smallest_along(const Value& x, const Axes& axes);

Value prefix_sums(const Value& x, std::int64_t axis, std::optional<DType> dtype = {});

/// An opaque node with one operand and one result, which `compute(operand, device)` gives.
template <class Compute>
Value opaque_of(std::string name, const Value& x, const graph::ArrayType& result,
                const Compute& compute) {
  const auto procedure = [=](const graph::Tensors& in, Device device) {
    return graph::Tensors{compute(in[0], device)};
  };
  return opaque(x.graph(), std::move(name), {x}, {result}, procedure)[0];
}

}  // namespace samebits::layers
