#include "ops/sum/terms.hpp"

#include <algorithm>

namespace samebits {
namespace {

struct Loop {
  std::int64_t size;
  std::int64_t x_stride;
  std::int64_t y_stride;
};

/// Two loops merge only if they do in both arrays.
void append_loops(const PerAxis<Loop>& loops, Extents& x, Extents& y) {
  for (const Loop& loop : loops) {
    if (!x.empty() && x.back().stride == loop.size * loop.x_stride &&
        y.back().stride == loop.size * loop.y_stride) {
      x.back() = {x.back().size * loop.size, loop.x_stride};
      y.back() = {x.back().size, loop.y_stride};
    } else {
      x.push_back({loop.size, loop.x_stride});
      y.push_back({loop.size, loop.y_stride});
    }
  }
  if (!x.empty()) return;
  x.push_back({1, 1});
  y.push_back({1, 1});
}

}  // namespace

Terms terms_of(const View& x, const View& y, AxisSet axes, Parts parts, bool any_order) {
  const std::int64_t width = parts_of(x.dtype());
  Terms terms{{x.location().base, x.location().offset * width, {}},
              {y.location().base, y.location().offset * width, {}},
              x.device()};
  PerAxis<Loop> kept;
  PerAxis<Loop> reduced;
  const auto add = [&](Loop loop, bool is_reduced) {
    (is_reduced ? terms.x.rows.length : terms.x.rows.count) *= loop.size;
    if (loop.size == 1) return;
    if (is_reduced && any_order && loop.x_stride < 0) {
      terms.x.origin += (loop.size - 1) * loop.x_stride;
      terms.y.origin += (loop.size - 1) * loop.y_stride;
      loop = {loop.size, -loop.x_stride, -loop.y_stride};
    }
    (is_reduced ? reduced : kept).push_back(loop);
  };
  for (int axis = 0; axis < x.rank(); ++axis) {
    // The strides of an empty view, and of an axis of size 1, were never checked.
    const std::int64_t scale = x.size() == 0 || x.shape()[axis] == 1 ? 0 : width;
    add({x.shape()[axis], x.strides()[axis] * scale, y.strides()[axis] * scale},
        has_axis(axes, axis));
  }
  if (parts != Parts::pairs) add({width, 1, 1}, parts == Parts::terms);
  if (any_order) {
    // A broadcast loop goes outermost, where it does not break up runs.
    std::sort(reduced.begin(), reduced.end(), [](const Loop& a, const Loop& b) {
      return static_cast<std::uint64_t>(a.x_stride) - 1 >
             static_cast<std::uint64_t>(b.x_stride) - 1;
    });
  }
  terms.y.rows.count = terms.x.rows.count;
  terms.y.rows.length = terms.x.rows.length;
  append_loops(kept, terms.x.rows.kept, terms.y.rows.kept);
  append_loops(reduced, terms.x.rows.reduced, terms.y.rows.reduced);
  return terms;
}

}  // namespace samebits
