#include "core/layout.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"

namespace samebits {

void append_extent(Extents& extents, Extent inner) {
  if (inner.size == 1) return;
  std::int64_t reach = 0;
  if (!extents.empty() && !__builtin_mul_overflow(inner.size, inner.stride, &reach) &&
      extents.back().stride == reach) {
    extents.back() = {extents.back().size * inner.size, inner.stride};
  } else {
    extents.push_back(inner);
  }
}

Extents extents_of(const View& x) { return rows_of(x, 0).kept; }

Rows packed_rows(std::int64_t count, std::int64_t length) {
  return {.kept = {{count, length}}, .reduced = {{length, 1}}, .count = count, .length = length};
}

int resolve_axis(std::int64_t axis, int rank) {
  const int axes = std::max(rank, 1);
  if (axis < -axes || axis >= axes) {
    throw IndexError(concat("axis must be from ", -axes, " to ", axes - 1, " for an input of rank ",
                            rank, ", got ", axis));
  }
  return static_cast<int>(axis < 0 ? axis + axes : axis);
}

AxisSet resolve_axes(const Axes& axes, int rank) {
  if (axes.all()) return ~AxisSet{0};
  AxisSet set = 0;
  for (const std::int64_t given : axes.list()) {
    const int axis = resolve_axis(given, rank);
    if (has_axis(set, axis))
      throw ValueError(concat("axis ", axis, " is repeated in ", axes.list()));
    set |= AxisSet{1} << axis;
  }
  return set;
}

Shape reduced_shape(const Shape& shape, AxisSet axes, bool keepdims) {
  Shape result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis)) {
      result.push_back(shape[axis]);
    } else if (keepdims) {
      result.push_back(1);
    }
  }
  return result;
}

Rows rows_of(const Shape& shape, const Strides& strides, AxisSet axes) {
  Rows rows;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const Extent extent{shape[axis], strides[axis]};
    append_extent(has_axis(axes, axis) ? rows.reduced : rows.kept, extent);
    (has_axis(axes, axis) ? rows.length : rows.count) *= extent.size;
  }
  if (rows.kept.empty()) rows.kept.push_back({1, 1});
  if (rows.reduced.empty()) rows.reduced.push_back({1, 1});
  return rows;
}

Rows rows_of(const View& x, AxisSet axes) {
  // An empty view has no elements to reach, and its strides were never checked.
  return rows_of(x.shape(), x.size() == 0 ? contiguous_strides(x.shape()) : x.strides(), axes);
}

Span span_of(const View& x) {
  if (x.size() == 0) return {};
  Span span{.first = 0, .count = 1};
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t reach = x.strides()[axis] * (x.shape()[axis] - 1);
    span.first += std::min<std::int64_t>(reach, 0);
    span.count += std::abs(reach);
  }
  return span;
}

std::optional<Strides> strides_like(const View& model) {
  if (model.size() == 0 || model.is_contiguous()) return std::nullopt;
  Shape axes;
  for (int axis = model.rank() - 1; axis >= 0; --axis) {
    if (model.shape()[axis] == 1) continue;
    if (model.strides()[axis] == 0) return std::nullopt;
    axes.push_back(axis);
  }
  const auto step = [&](std::int64_t axis) { return std::abs(model.strides()[axis]); };
  if (std::ranges::is_sorted(axes, {}, step)) return std::nullopt;
  std::ranges::stable_sort(axes, {}, step);
  Strides strides = contiguous_strides(model.shape());
  std::int64_t reach = 1;
  for (const std::int64_t axis : axes)
    strides[axis] = std::exchange(reach, reach * model.shape()[axis]);
  return strides;
}

std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shape(b, a);
  Shape shape = a;
  for (int axis = 0; axis < b.size(); ++axis) {
    std::int64_t& size = shape[a.size() - b.size() + axis];
    if (size != 1 && b[axis] != 1 && size != b[axis]) return std::nullopt;
    if (size == 1) size = b[axis];
  }
  return shape;
}

View broadcast_to(const View& x, const Shape& shape) {
  Strides strides;
  for (int axis = x.rank() - shape.size(); axis < x.rank(); ++axis) {
    strides.push_back(axis < 0 || x.shape()[axis] == 1 ? 0 : x.strides()[axis]);
  }
  return {x.location(), x.dtype(), shape, strides};
}

View with_axis_last(const View& x, std::int64_t given) {
  const int axis = resolve_axis(given, x.rank());
  if (x.rank() == 0) return {x.location(), x.dtype(), {1}, {1}};
  Shape shape = x.shape();
  Strides strides = x.strides();
  std::rotate(&shape[axis], &shape[axis] + 1, shape.end());
  std::rotate(&strides[axis], &strides[axis] + 1, strides.end());
  return {x.location(), x.dtype(), shape, strides};
}

View slice_of(const View& x, int axis, std::int64_t first, std::int64_t count) {
  Location location = x.location();
  location.offset += first * x.strides()[axis];
  Shape shape = x.shape();
  shape[axis] = count;
  return {location, x.dtype(), shape, x.strides()};
}

View with_new_axis(const View& x, int place) {
  Shape shape = x.shape();
  Strides strides = x.strides();
  shape.push_back(1);
  strides.push_back(0);
  std::rotate(&shape[place], &shape.back(), shape.end());
  std::rotate(&strides[place], &strides.back(), strides.end());
  return {x.location(), x.dtype(), shape, strides};
}

View transposed(const View& x) { return with_axis_last(x, -2); }

Shape unravel(std::int64_t flat, const Shape& shape) {
  Shape index = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    index[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return index;
}

}  // namespace samebits
