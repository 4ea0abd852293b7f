#include <algorithm>
#include <cstdlib>

#include "ops/elementwise/backends.hpp"

namespace samebits {
namespace {

bool continues(const JointLoop& outer, const JointLoop& inner) {
  return std::equal(outer.strides.begin(), outer.strides.end(), inner.strides.begin(),
                    [&](std::int64_t far, std::int64_t near) { return far == near * inner.size; });
}

}  // namespace

JointLoops joint_loops(std::span<const Tensor> inputs, const View& out) {
  JointLoops axes;
  for (int axis = 0; axis < out.rank(); ++axis) {
    if (out.shape()[axis] == 1) continue;
    JointLoop loop{out.shape()[axis], {}};
    loop.strides[kOut] = out.strides()[axis];
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const int own = axis - (out.rank() - inputs[i].rank());
      if (own >= 0 && inputs[i].shape()[own] != 1) loop.strides[i] = inputs[i].strides()[own];
    }
    axes.push_back(loop);
  }
  if (axes.empty()) return {{1, {1, 1, 1, 1}}};
  std::sort(axes.begin(), axes.end(), [](const JointLoop& a, const JointLoop& b) {
    return std::abs(a.strides[kOut]) > std::abs(b.strides[kOut]);
  });
  JointLoops loops;
  for (const JointLoop& loop : axes) {
    if (!loops.empty() && continues(loops.back(), loop)) {
      loops.back() = {loops.back().size * loop.size, loop.strides};
    } else {
      loops.push_back(loop);
    }
  }
  return loops;
}

PerOperand offsets_at(const JointLoops& loops, int depth, std::int64_t index) {
  PerOperand offsets = {};
  for (int loop = depth - 1; loop >= 0; --loop) {
    for (int i = 0; i <= kOut; ++i) offsets[i] += index % loops[loop].size * loops[loop].strides[i];
    index /= loops[loop].size;
  }
  return offsets;
}

}  // namespace samebits
