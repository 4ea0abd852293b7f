#include "core/layout.hpp"

#include <array>
#include <cstdlib>
#include <cstring>

#include "core/text.hpp"
#include "core/visit.hpp"

namespace samebits {
namespace {

bool has_axis(AxisSet axes, int axis) { return (axes >> axis & 1U) != 0; }

template <class T>
void gather_as(std::byte* to, const std::byte* from, Extent outer, Extent inner) {
  const auto copy = [&](std::int64_t row, std::int64_t column) {
    store_as(to, row * inner.size + column,
             load_as<T>(from, row * outer.stride + column * inner.stride));
  };
  // Reading in memory order uses each cache line once.
  if (outer.size >= 8 && std::abs(outer.stride) < std::abs(inner.stride)) {
    for (std::int64_t column = 0; column < inner.size; ++column) {
      for (std::int64_t row = 0; row < outer.size; ++row) copy(row, column);
    }
  } else {
    for (std::int64_t row = 0; row < outer.size; ++row) {
      for (std::int64_t column = 0; column < inner.size; ++column) copy(row, column);
    }
  }
}

}  // namespace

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

Shape unravel(std::int64_t flat, const Shape& shape) {
  Shape index = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    index[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return index;
}

void gather(std::byte* to, const std::byte* from, int size, Extent outer, Extent inner) {
  if (inner.stride == 1 && inner.size >= 16) {
    for (std::int64_t row = 0; row < outer.size; ++row) {
      std::memcpy(to + row * inner.size * size, from + row * outer.stride * size,
                  inner.size * size);
    }
  } else if (size == 16) {
    gather_as<std::array<std::int64_t, 2>>(to, from, outer, inner);
  } else {
    visit_width(size, [&]<class T>() { gather_as<T>(to, from, outer, inner); });
  }
}

void gather(std::byte* to, const std::byte* from, int size, const Extents& extents,
            std::int64_t begin, std::int64_t end) {
  const Extent inner = extents.back();
  const Extent outer = extents.size() > 1 ? extents[extents.size() - 2] : Extent{1, 0};
  for (std::int64_t step = begin; step < end;) {
    // Whole runs go together, so that a short innermost loop costs no division per run.
    const std::int64_t used = step % inner.size;
    const std::int64_t width = std::min(end - step, inner.size - used);
    const std::int64_t runs =
        width < inner.size ? 1
                           : std::min((end - step) / width, outer.size - step / width % outer.size);
    gather(to + (step - begin) * size, from + offset_at(extents, step) * size, size,
           {runs, outer.stride}, {width, inner.stride});
    step += runs * width;
  }
}

}  // namespace samebits
