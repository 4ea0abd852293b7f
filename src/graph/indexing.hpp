#pragma once

// Opaque nodes that move elements to other places. Only `scatter_add` and `overlap_add` round.

#include "graph/operations.hpp"

namespace samebits::graph {

/// With so many copies of a number before and after each axis.
Value pad(const Value& x, const Shape& before, const Shape& after, const Term& fill);

/// The parts have one type and rank, and one shape but for the axis.
Value concatenate(const Values& parts, std::int64_t axis);

/// To check indices, a device must finish its work. Those that the graph made need no check.
enum class Indices : std::uint8_t { checked, trusted };

/// NumPy's `take_along_axis`: the two have one rank, and their other axes broadcast. An index
/// outside [0, length) throws IndexError as the graph runs.
Value gather(const Value& x, const Value& index, std::int64_t axis,
             Indices indices = Indices::checked);

/// Zeros, `length` long along the axis, with each element of `source` at its index. Both have one
/// shape, with length 1 along the axis. The indices are trusted.
Value scatter(const Value& source, const Value& index, std::int64_t axis, std::int64_t length);

/// The public `index_add`, which is exact.
Value scatter_add(const Value& x, const Value& index, const Value& source, std::int64_t axis);

/// The adjoint of `restride(result, parts.shape(), how)`. The slices of `parts` along `axes` are
/// added to +0 one at a time, in C order. No slice may reach a place twice.
Value overlap_add(const Value& parts, const Shape& shape, const Restride& how, AxisSet axes);

/// The place of the first largest element along an axis, which is kept.
Value argmax(const Value& x, std::int64_t axis);

/// A constant of int64.
Value integers(const Graph& graph, const std::vector<std::int64_t>& elements, const Shape& shape);

}  // namespace samebits::graph
