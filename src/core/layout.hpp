#pragma once

#include <cstdint>
#include <optional>

#include "samebits/tensor.hpp"

namespace samebits {

struct Extent {
  std::int64_t size;
  std::int64_t stride;
};

/// Nested loops over memory, outermost first.
using Extents = PerAxis<Extent>;

/// Adds an inner loop. One of size 1 is dropped, and one that continues the last is merged into it.
void append_extent(Extents& extents, Extent inner);

/// The fewest loops, but at least one, that visit `x` in C order.
Extents extents_of(const View& x);

/// The offset, in elements, that the loops reach at their step number `index`.
inline std::int64_t offset_at(const Extents& extents, std::int64_t index) {
  if (extents.empty()) return 0;
  std::int64_t offset = 0;
  for (int loop = extents.size() - 1; loop > 0; --loop) {
    offset += index % extents[loop].size * extents[loop].stride;
    index /= extents[loop].size;
  }
  return offset + index * extents[0].stride;
}

/// Splits steps [begin, end) into stretches of the innermost loop, at most `longest` steps each,
/// and calls `visit(step, offset, count)` on them in order.
template <class Visit>
void for_each_run(const Extents& extents, std::int64_t begin, std::int64_t end,
                  std::int64_t longest, const Visit& visit) {
  const std::int64_t inner = extents.back().size;
  for (std::int64_t step = begin; step < end;) {
    const std::int64_t used = step < inner ? step : step % inner;
    const std::int64_t count = std::min({end - step, inner - used, longest});
    visit(step, offset_at(extents, step), count);
    step += count;
  }
}

/// Any reduction in canonical form: `count` rows of `length` elements, both numbered in C order.
/// Element i of row r is at `offset_at(kept, r) + offset_at(reduced, i)`. Neither list is empty.
struct Rows {
  Extents kept;
  Extents reduced;
  std::int64_t count = 1;
  std::int64_t length = 1;
};

/// `count` rows of `length` elements, one after another.
Rows packed_rows(std::int64_t count, std::int64_t length);

/// Bit n is set if axis n is reduced.
using AxisSet = std::uint64_t;

inline bool has_axis(AxisSet axes, int axis) { return (axes >> axis & 1U) != 0; }

/// Counts a negative axis from the end. A 0-d tensor has the axes 0 and -1. Throws IndexError.
int resolve_axis(std::int64_t axis, int rank);

/// Also throws ValueError for a repeated axis.
AxisSet resolve_axes(const Axes& axes, int rank);

Shape reduced_shape(const Shape& shape, AxisSet axes, bool keepdims);

Rows rows_of(const Shape& shape, const Strides& strides, AxisSet axes);
Rows rows_of(const View& x, AxisSet axes);

/// The stretch of memory that a view touches, in elements from its index zero.
struct Span {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

Span span_of(const View& x);

/// Without gaps, and with the axes in the order that the model's have in memory. Nothing if that is
/// C order, or if the model is broadcast and so has no order.
std::optional<Strides> strides_like(const View& model);

/// Empty if the shapes do not broadcast.
std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b);

/// `shape` is one that `x` broadcasts to.
View broadcast_to(const View& x, const Shape& shape);

/// A 0-d view gets its one axis.
View with_axis_last(const View& x, std::int64_t given);

/// `count` slices along an axis, from number `first`.
View slice_of(const View& x, int axis, std::int64_t first, std::int64_t count);

/// Inserts an axis of size 1 before axis number `place`.
View with_new_axis(const View& x, int place);

/// Exchanges the last two axes.
View transposed(const View& x);

/// The index, per axis, of element number `flat` in C order.
Shape unravel(std::int64_t flat, const Shape& shape);

}  // namespace samebits
