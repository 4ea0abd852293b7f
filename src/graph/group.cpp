#include "graph/group.hpp"

#include <algorithm>
#include <cstdlib>

namespace samebits::graph {
namespace {

std::vector<ArrayLoop> merged(const std::vector<ArrayLoop>& axes) {
  std::vector<ArrayLoop> loops;
  for (const ArrayLoop& inner : axes) {
    const auto continues = [&](std::int64_t far, std::int64_t near) {
      return far == near * inner.size;
    };
    if (!loops.empty() && std::ranges::equal(loops.back().strides, inner.strides, continues)) {
      loops.back() = {loops.back().size * inner.size, inner.strides};
    } else {
      loops.push_back(inner);
    }
  }
  if (loops.empty()) loops.push_back({1, {}});
  return loops;
}

}  // namespace

GroupLoops::GroupLoops(const GroupTask& task) {
  const Shape& domain = task.group.domain;
  for (int axis = 0; axis < domain.size(); ++axis) {
    if (domain[axis] == 1) continue;
    ArrayLoop loop{domain[axis], {}};
    for (std::size_t i = 0; i < task.arrays.size(); ++i) {
      const View& array = *task.arrays[i];
      const int own = axis - (domain.size() - array.rank());
      if (own >= 0 && array.shape()[own] != 1) loop.strides.at(i) = array.strides()[own];
    }
    (has_axis(task.group.axes, axis) ? reduced : kept).push_back(loop);
  }
  std::ranges::sort(kept, std::greater(), [&](const ArrayLoop& loop) {
    return std::abs(loop.strides.at(task.first_store()));
  });
  kept = merged(kept);
  reduced = merged(reduced);
}

}  // namespace samebits::graph
